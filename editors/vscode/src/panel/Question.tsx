/** What holds up a turn: a call to allow, a document such as a plan, or the agent's question. */

import { useState } from "preact/hooks";
import type { PermissionRequest } from "../messages";
import { Answer } from "./Answer";
import { store } from "./store";
import { focus, Icon, Message, visible } from "./widgets";

/** It never takes the focus: a key meant for the prompt must not allow a command. */
export function Question({ question }: { question: PermissionRequest }) {
  const { requestId, tool, title, reason, choices, document, takesText } = question;
  const [words, setWords] = useState("");
  const [edited, setEdited] = useState(document);
  const isApproval = document === undefined && !takesText;
  const hint = isApproval
    ? "Deny, and say what to do instead"
    : document === undefined
      ? "Or answer in your own words"
      : "Or say what to change";
  const answer = (decision: string) => {
    const said = [decision === "deny" && words, edited !== document && edited];
    const comment = said.filter(Boolean).join("\n\n") || undefined;
    store.ask("deepcode/permission/answer", { requestId, decision, comment });
    store.show("chat");
  };
  return (
    <section class="question" aria-label={isApproval ? "Approval" : "Question"}>
      <h2>
        <Icon name={isApproval ? "shield" : "question"} />
        <span role="alert" class="plain">
          {!isApproval ? visible(title) : tool === "bash" ? "Run this command?" : `Allow ${tool}?`}
        </span>
      </h2>
      {isApproval && <pre>{visible(title)}</pre>}
      {reason && <Message text={visible(reason)} />}
      {edited !== undefined && <Document text={edited} onEdit={setEdited} />}
      <div class={isApproval ? "buttons" : "buttons choices"}>
        {choices.map(({ decision, label }, index) => (
          <button class={index ? "secondary" : "primary"} onClick={() => answer(decision)}>
            {visible(label)}
          </button>
        ))}
      </div>
      {(isApproval || takesText) && (
        <input
          aria-label={hint}
          placeholder={hint}
          value={words}
          onInput={(event) => setWords(event.currentTarget.value)}
          onKeyDown={({ key, isComposing }) =>
            key === "Enter" && !isComposing && words.trim() && answer("deny")
          }
        />
      )}
    </section>
  );
}

function Document({ text, onEdit }: { text: string; onEdit: (text: string) => void }) {
  const [isEditing, setEditing] = useState(false);
  const last = store.conversation.rows.at(-1);
  const standsAbove = last?.type === "textDelta" && last.text.trim().endsWith(text.trim());
  return (
    <div class="document">
      {isEditing ? (
        <textarea
          ref={focus}
          aria-label="Text to approve"
          value={text}
          onInput={(event) => onEdit(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== "Escape" || event.isComposing) return;
            // It would stop the turn, and the edits would be lost.
            event.preventDefault();
            setEditing(false);
          }}
        />
      ) : (
        !standsAbove && <Answer text={text} isGrowing={false} />
      )}
      <button class="link" onClick={() => setEditing(!isEditing)}>
        <Icon name={isEditing ? "preview" : "edit"} />
        {isEditing ? "Preview" : "Edit"}
      </button>
    </div>
  );
}
