/** From a provider, through its key and a model, to a connection that has answered. */

import { useEffect, useState } from "preact/hooks";
import { describe } from "../messages";
import type { ConnectionSummary, TemplateSummary } from "../messages";
import { request, run } from "./host";
import { store } from "./store";
import { focus, Icon, Message } from "./widgets";

export function Setup() {
  const [templates, setTemplates] = useState<TemplateSummary[]>([]);
  const [template, setTemplate] = useState<TemplateSummary>();
  const [connection, setConnection] = useState<ConnectionSummary>();
  const [known, setKnown] = useState<ConnectionSummary[]>([]);
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");

  useEffect(() => {
    request("deepcode/model/list", {}).then(
      ({ templates, connections, connection }) => {
        setKnown(connections);
        setTemplates(templates);
        setTemplate(templates.find((it) => it.name === connection) ?? templates[0]);
      },
      (error) => setProblem(describe(error)),
    );
  }, []);

  /** Where the key goes unless the user changes it: a saved address beats the template's. */
  const address = ({ name, baseUrl }: TemplateSummary) =>
    known.find((it) => it.id === name && it.address)?.address ?? baseUrl;

  const connect = async (template: TemplateSummary, url: string, key: string) => {
    const baseUrl = url === address(template) ? undefined : url;
    const params = { id: template.name, baseUrl, key: key || undefined, makeDefault: false };
    const saved = await request("deepcode/connection/set", params);
    setKnown((known) => [saved, ...known]);
    if (saved.problem) throw new Error(saved.problem);
    setConnection(saved);
  };

  const finish = async (id: string, model: string) => {
    await request("deepcode/connection/test", { id, model });
    await request("deepcode/connection/set", { id, model, makeDefault: true });
    await request("deepcode/model/select", { ...store.session, connection: id, model });
    run("refresh");
    store.show("chat");
  };

  const submit = (form: HTMLFormElement) => {
    if (isBusy || !template) return;
    const field = (name: string) => (new FormData(form).get(name) as string).trim();
    setBusy(true);
    setProblem("");
    (connection
      ? finish(connection.id, field("model"))
      : connect(template, field("url"), field("key"))
    )
      .catch((error) => setProblem(describe(error)))
      .finally(() => setBusy(false));
  };

  return (
    <form
      class="page setup"
      aria-label="Set up a connection"
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      <h1>{connection ? "Choose a model" : "Connect to a model"}</h1>
      <p class="muted">
        {connection
          ? `A prompt of a few tokens goes to ${connection.address}, to test the connection.`
          : "Your key is stored on this machine, and goes only to the provider."}
      </p>
      {connection?.keySource && <p class="muted">Its key comes from {connection.keySource}.</p>}
      {connection ? (
        <ModelField connection={connection} />
      ) : (
        <>
          <label>
            Provider
            <select
              value={template?.name}
              onChange={(event) => setTemplate(templates[event.currentTarget.selectedIndex])}
            >
              {templates.map(({ name, label }) => (
                <option value={name}>{label}</option>
              ))}
            </select>
          </label>
          {template && (
            <ProviderFields key={template.name} {...template} baseUrl={address(template)} />
          )}
        </>
      )}
      {problem && (
        <div class="callout error" role="alert">
          <Message text={problem} />
        </div>
      )}
      <div class="buttons">
        <button class="primary" aria-busy={isBusy}>
          {isBusy && <Icon name="loading" />}
          {connection ? "Test and start" : "Continue"}
        </button>
        <button
          type="button"
          class="secondary"
          onClick={() => (connection ? setConnection(undefined) : store.show("chat"))}
        >
          {connection ? "Back" : "Not now"}
        </button>
      </div>
    </form>
  );
}

function ProviderFields({ baseUrl, keyVariable }: TemplateSummary) {
  return (
    <>
      <label>
        Address
        <input name="url" required defaultValue={baseUrl} placeholder="http://localhost:8080/v1" />
      </label>
      <label>
        API key
        <input
          name="key"
          type="password"
          placeholder={
            keyVariable ? `Leave empty to use ${keyVariable}` : "If the server needs one"
          }
        />
      </label>
    </>
  );
}

/** Any model may be named, since a provider's list is seldom whole. */
function ModelField({ connection: { models } }: { connection: ConnectionSummary }) {
  const [model, setModel] = useState(models[0]?.id ?? "");
  return (
    <>
      <label>
        Model
        <input
          ref={focus}
          name="model"
          required
          value={model}
          onInput={(event) => setModel(event.currentTarget.value)}
        />
      </label>
      {models.length > 0 && (
        <label>
          On offer
          <select
            size={Math.min(models.length + 1, 8)}
            value={model}
            onChange={(event) => setModel(event.currentTarget.value)}
          >
            {models.map(({ id, detail }) => (
              <option value={id} title={detail}>
                {id}
              </option>
            ))}
          </select>
        </label>
      )}
    </>
  );
}
