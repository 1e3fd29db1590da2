import type { ButtonHTMLAttributes } from "preact";

export function Icon({ name }: { name: string }) {
  const spin = name === "loading" ? " codicon-modifier-spin" : "";
  return <span class={`codicon codicon-${name}${spin}`} aria-hidden="true" />;
}

type IconButtonProps = { icon: string; label: string } & ButtonHTMLAttributes<HTMLButtonElement>;

export function IconButton({ icon, label, ...rest }: IconButtonProps) {
  return (
    <button type="button" class="flat" title={label} aria-label={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="counts">
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  );
}

/** A message from the server, which quotes with backticks and lines up columns with spaces. */
export function Message({ text }: { text: string }) {
  const parts = text.split(/`([^`\n]+)`/);
  return (
    <p class={/\S {2,}\S/.test(text) ? "plain columns" : "plain"}>
      {parts.map((part, index) => (index % 2 ? <code>{part}</code> : part))}
    </p>
  );
}

/** Spells out the characters that could hide or reorder a part of a command. */
export function visible(text: string): string {
  const spell = (char: string) => `\\u{${char.codePointAt(0)?.toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}

/** For `ref`: an element that appears takes the focus. */
export function focus(element: HTMLElement | null): void {
  element?.focus();
}
