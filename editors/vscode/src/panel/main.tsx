import "@vscode/codicons/dist/codicon.css";
import "./styles/base.css";
import "./styles/conversation.css";
import "./styles/markdown.css";
import "./styles/composer.css";
import "./styles/work.css";
import "./styles/pages.css";

import { render } from "preact";
import { Changes } from "./Changes";
import { Footer } from "./Footer";
import { run } from "./host";
import { PromptBox } from "./PromptBox";
import { Reader } from "./Reader";
import { Sessions } from "./Sessions";
import { Setup } from "./Setup";
import { store } from "./store";
import { Transcript } from "./Transcript";
import { Message } from "./widgets";
import { Work } from "./Work";

function App() {
  const { page, visits, conversation, host } = store;
  return (
    <main>
      {host.failure && <Failure reason={host.failure} />}
      {page === "sessions" && <Sessions key={visits} />}
      {page === "setup" && <Setup />}
      {typeof page === "object" && <Reader key={visits} {...page} />}
      <div class="chat" inert={page !== "chat"}>
        <Transcript key={conversation.id} />
        <div class="composer">
          <Work />
          <Changes />
          <PromptBox />
          <Footer />
        </div>
      </div>
    </main>
  );
}

function Failure({ reason }: { reason: string }) {
  return (
    <div class="callout error failure" role="alert">
      <Message text={reason} />
      <div class="buttons">
        <button class="primary" onClick={() => run("restart")}>
          Try again
        </button>
        <button class="secondary" onClick={() => run("showLog")}>
          Show log
        </button>
      </div>
    </div>
  );
}

addEventListener("keydown", ({ key, defaultPrevented, isComposing }) => {
  if (key !== "Escape" || defaultPrevented || isComposing) return;
  if (store.page === "chat") {
    if (store.conversation.isWorking) store.cancel();
  } else if (store.page !== "setup") store.show("chat");
});

addEventListener("focus", () => {
  if (document.activeElement === document.body) document.querySelector("textarea")?.focus();
});

store.start(() => render(<App />, document.body));
