import { useMemo, useState } from "preact/hooks";
import { run } from "./host";
import { codeBlock, GrowingMarkdown } from "./markdown";
import { Icon } from "./widgets";

interface Props {
  text: string;
  isGrowing: boolean;
}

export function Answer({ text, isGrowing }: Props) {
  const [markdown] = useState(() => new GrowingMarkdown());
  const pieces = useMemo(() => markdown.render(text, isGrowing), [text, isGrowing]);
  return (
    <div class="markdown" onClick={onClick}>
      {pieces.map((html) => (
        <div dangerouslySetInnerHTML={{ __html: html }} />
      ))}
    </div>
  );
}

export function Code({ language, text }: { language: string; text: string }) {
  const html = useMemo(() => codeBlock(language, text), [language, text]);
  return <div class="markdown" onClick={onClick} dangerouslySetInnerHTML={{ __html: html }} />;
}

export function Reasoning({ text, isGrowing }: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="reasoning" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
        {isGrowing ? "Thinking…" : "Reasoning"}
      </summary>
      {isOpen && <Answer text={text} isGrowing={isGrowing} />}
    </details>
  );
}

/** Web links are left to VS Code, which asks before it opens an unknown site. */
function onClick(event: MouseEvent): void {
  const target = (event.target as Element).closest<HTMLElement>("[data-place], [data-copy]");
  if (!target) return;
  event.preventDefault();
  event.stopPropagation();
  if (target.dataset.place === undefined) run("copy", target.nextElementSibling?.textContent ?? "");
  else run("openFile", target.dataset.place);
}
