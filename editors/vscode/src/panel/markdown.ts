/** Markdown from a model as HTML that runs nothing and fetches nothing. */

import hljs from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";

/** Highlighting more would hold up a frame. An unfinished block is highlighted at every one. */
const HIGHLIGHTED_CHARS = { finished: 20_000, unfinished: 2_000 };

const WEB_LINK = /^https?:\/\//i;
const OTHER_SCHEME = /^[a-z][a-z\d+-]*:(?!\d)/i;
/** A name with an extension, in a folder or with a line: `src/a.ts`, `a.ts:12`. */
const PLACE = /^(?=.*[/:])[\p{L}\d_./@+-]+\.[a-z]\w*(?::\d+){0,2}(?:-\d+)?$/iu;

// Raw HTML is off by default, and shows as text.
const markdown = new MarkdownIt();
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;
let highlightedChars = 0;
let isInLink = false;

const isPlace = (text: string) => !isInLink && PLACE.test(text);
const fileLink = (place: string) =>
  `<a href="#" title="${escapeHtml(place)}" data-place="${escapeHtml(place)}">`;

rules.link_open = (tokens, index) => {
  isInLink = true;
  const href = String(tokens[index]?.attrGet("href") ?? "");
  if (WEB_LINK.test(href)) return `<a href="${escapeHtml(href)}" title="${escapeHtml(href)}">`;
  const place = markdown.normalizeLinkText(href);
  return OTHER_SCHEME.test(place) ? "<a>" : fileLink(place);
};

rules.link_close = () => {
  isInLink = false;
  return "</a>";
};

rules.image = (tokens, index) => `[image: ${escapeHtml(tokens[index]?.content ?? "")}]`;

rules.code_inline = (tokens, index) => {
  const text = tokens[index]?.content ?? "";
  const code = `<code>${escapeHtml(text)}</code>`;
  return isPlace(text) ? `${fileLink(text)}${code}</a>` : code;
};

rules.text = (tokens, index) => {
  const words = (tokens[index]?.content ?? "").split(/([\s(),;]+|[.:](?=\s|$))/);
  const link = (word: string) =>
    /:\d+$/.test(word) && isPlace(word)
      ? `${fileLink(word)}${escapeHtml(word)}</a>`
      : escapeHtml(word);
  return words.map(link).join("");
};

rules.fence = rules.code_block = (tokens, index) => {
  const { info = "", content = "" } = tokens[index] ?? {};
  const language = /^[\w+#-]*/.exec(info.trim())?.[0] ?? "";
  return codeBlock(language, content, highlightedChars);
};

// The content policy allows no `style` attribute.
rules.th_open = rules.td_open = (tokens, index) => {
  const align = String(tokens[index]?.attrGet("style") ?? "text-align:left").split(":")[1];
  return `<${tokens[index]?.tag} align="${align}">`;
};

export function codeBlock(
  language: string,
  text: string,
  mostHighlighted = HIGHLIGHTED_CHARS.finished,
): string {
  const code =
    text.length <= mostHighlighted && hljs.getLanguage(language)
      ? hljs.highlight(text, { language, ignoreIllegals: true }).value
      : escapeHtml(text);
  const copy = `<button class="flat codicon codicon-copy" data-copy title="Copy" aria-label="Copy code"></button>`;
  return `<div class="code">${copy}<pre tabindex="0"><code>${code}</code></pre></div>`;
}

/** Renders a text that only grows. Its finished blocks are rendered once. */
export class GrowingMarkdown {
  private readonly finished: string[] = [];
  private source = "";

  /** The HTML of `text`, in pieces of which only the last changes as it grows. */
  render(text: string, isGrowing: boolean): string[] {
    if (!text.startsWith(this.source)) {
      this.finished.length = 0;
      this.source = "";
    }
    if (isGrowing) this.finishBlocks(text.slice(this.source.length));
    const rest = text.slice(this.source.length);
    return [...this.finished, toHtml(rest, isGrowing ? "unfinished" : "finished")];
  }

  /** The last block may yet turn out to continue the one before it, so both stay open. */
  private finishBlocks(rest: string): void {
    const blocks = markdown.parse(rest, {}).filter((it) => it.level === 0 && it.map);
    const lines = blocks.at(-2)?.map?.[0];
    if (!lines) return;
    const done = rest.split(/(?<=\n|\r(?!\n))/, lines).join("");
    this.finished.push(toHtml(done, "finished"));
    this.source += done;
  }
}

function toHtml(text: string, state: keyof typeof HIGHLIGHTED_CHARS): string {
  highlightedChars = HIGHLIGHTED_CHARS[state];
  return markdown.render(text);
}
