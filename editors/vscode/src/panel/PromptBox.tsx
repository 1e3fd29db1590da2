import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Suggestion } from "../messages";
import { useChips } from "./chips";
import { run, savedDraft } from "./host";
import { Menu, useMenu } from "./Menu";
import { Microphone } from "./Microphone";
import { store } from "./store";
import { Icon, IconButton } from "./widgets";

export function PromptBox() {
  const { conversation } = store;
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(savedDraft.get);
  /** The text up to the cursor, as of the last key that was typed. */
  const [typed, setTyped] = useState("");
  const [menu, setMenu] = useMenu(typed);
  const [isClosing, setClosing] = useState(false);
  /** How many prompts back the text was recalled from. */
  const recalled = useRef(0);
  const { chips, remove, addImage } = useChips();

  useEffect(() => savedDraft.set(text), [text]);
  useLayoutEffect(() => {
    if (document.hasFocus()) box.current?.focus();
  }, [store.visits]);

  const replace = (text: string, typed = "") => {
    setText(text);
    setTyped(typed);
    recalled.current = 0;
  };

  const send = async () => {
    const sent = text.startsWith("/") ? [] : chips;
    if (!text.trim() && !sent.some((it) => it.attachment.type === "image")) return;
    replace("");
    if (await store.send({ text, attachments: sent.map((it) => it.attachment) })) remove(...sent);
    else setText((since) => text + since);
  };

  const pick = (suggestion: Suggestion) => {
    if (!menu) return;
    const start = `${menu.typed.slice(0, menu.typed.length - menu.replaces.length)}${suggestion.text} `;
    // This also puts the cursor after the suggestion.
    box.current?.setRangeText(start, 0, typed.length, "end");
    replace(box.current?.value ?? start, start);
    setMenu(undefined);
  };

  /** These handlers say whether they took the key. */
  const onMenuKey = (key: string): boolean => {
    const chosen = menu?.suggestions[menu.index];
    if (!menu || !chosen) return false;
    const { length } = menu.suggestions;
    const isTypedOut = menu.typed !== typed || chosen.text === menu.replaces;
    if (key === "ArrowDown") setMenu({ ...menu, index: (menu.index + 1) % length });
    else if (key === "ArrowUp") setMenu({ ...menu, index: (menu.index + length - 1) % length });
    else if (key === "Escape") setMenu(undefined);
    else if (key === "Tab" || (key === "Enter" && !isTypedOut)) pick(chosen);
    else return false;
    return true;
  };

  const onHistoryKey = (key: string): boolean => {
    const step = key === "ArrowUp" ? 1 : key === "ArrowDown" ? -1 : 0;
    if (!step || (text && !recalled.current)) return false;
    const history = ["", ...conversation.history().reverse()];
    const earlier = history[recalled.current + step];
    if (earlier === undefined) return false;
    recalled.current += step;
    setText(earlier);
    return true;
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const { key, ctrlKey, shiftKey, isComposing } = event;
    if (isComposing || key === "Control") return;
    const isCloseKey = ctrlKey && key === "d" && !text;
    setClosing(isCloseKey && !isClosing);
    if (isCloseKey) {
      if (isClosing) run("close");
    } else if (shiftKey) return;
    else if (!onMenuKey(key) && !onHistoryKey(key)) {
      if (key !== "Enter") return;
      void send();
    }
    event.preventDefault();
  };

  const onPaste = (event: ClipboardEvent) => {
    const images = [...(event.clipboardData?.files ?? [])].filter((it) =>
      it.type.startsWith("image/"),
    );
    images.forEach(addImage);
    if (images.length) event.preventDefault();
  };

  const idleHint = conversation.isPlanning ? "Say what to plan" : "Ask, or describe a change";
  const hint = conversation.isWorking ? "Steer the turn, or Esc to stop" : idleHint;
  return (
    <div class="prompt">
      {menu && <Menu menu={menu} pick={pick} />}
      <textarea
        ref={box}
        aria-label="Prompt"
        aria-autocomplete="list"
        aria-controls={menu && "menu"}
        aria-activedescendant={menu && `suggestion-${menu.index}`}
        placeholder={isClosing ? "Press Ctrl+D again to close" : hint}
        value={text}
        onInput={({ currentTarget: { value, selectionEnd } }) =>
          replace(value, value.slice(0, selectionEnd))
        }
        onKeyDown={onKeyDown}
        onPaste={onPaste}
        onBlur={() => setMenu(undefined)}
      />
      <div class="line">
        <ul class="chips" aria-label="Attachments">
          {chips.map((chip) => (
            <li key={chip.id}>
              <Icon name={chip.icon} />
              <span>{chip.label}</span>
              <IconButton
                icon="close"
                label={`Remove ${chip.label}`}
                onClick={() => remove(chip)}
              />
            </li>
          ))}
        </ul>
        <Microphone onText={(said) => setText((text) => [text, said].filter(Boolean).join(" "))} />
        {conversation.isWorking && !text ? (
          <IconButton icon="debug-stop" label="Stop" onClick={() => store.cancel()} />
        ) : (
          <IconButton
            class="primary send"
            icon="arrow-up"
            label="Send"
            onClick={() => void send()}
          />
        )}
      </div>
    </div>
  );
}
