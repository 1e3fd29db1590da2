/** A page for what is too long for the chat. VS Code's own preview would fetch its images. */

import { useEffect, useState } from "preact/hooks";
import { describe } from "../messages";
import { Answer, Code } from "./Answer";
import { store, type Content, type Reading } from "./store";
import { Output } from "./ToolCard";
import { focus, IconButton, Message } from "./widgets";

/** Sub-agents and background commands go on while they are read. */
const REFRESH_MS = 1000;

export function Reader({ title, load }: Reading) {
  const [content, setContent] = useState<Content>({});
  const [problem, setProblem] = useState("");
  useEffect(() => {
    const refresh = () => load().then(setContent, (error) => setProblem(describe(error)));
    void refresh();
    const timer = setInterval(() => void refresh(), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  const { markdown, diff, output } = content;
  return (
    <section ref={focus} class="page reader" aria-label={title} tabIndex={0}>
      <div class="line">
        <IconButton icon="arrow-left" label="Back to the chat" onClick={() => store.show("chat")} />
        <h1 class="cut">{title}</h1>
      </div>
      {problem && (
        <div class="callout error" role="alert">
          <Message text={problem} />
        </div>
      )}
      {markdown && <Answer text={markdown} isGrowing={false} />}
      {diff && <Code language="diff" text={diff} />}
      {output !== undefined && <Output text={output || "No output yet."} />}
    </section>
  );
}
