// An editor on the official SDK. It fails its test for any message that the schema does not allow.
import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import { Readable, Writable } from "node:stream";
import type { TestContext } from "node:test";
import * as acp from "@agentclientprotocol/sdk";
import schema from "@agentclientprotocol/sdk/schema/v1/schema.json" with { type: "json" };
import { Ajv2020 } from "ajv/dist/2020.js";
import { Project, type Reply, binary } from "./project.ts";

export const FILES = { fs: { readTextFile: true, writeTextFile: true } };

// The SDK passes over what it cannot read, so each message is also checked as it was sent.
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, "acp");
function violation(method: string, side: RegExp, value: unknown) {
  const types = Object.entries(schema.$defs as Record<string, { "x-method"?: string }>);
  const [name] = types.find(([name, type]) => type["x-method"] === method && side.test(name)) ?? [];
  const isValid = ajv.validate(`acp#/$defs/${name}`, value);
  return isValid ? [] : [`${method}: ${ajv.errorsText()}`];
}

type Update<Kind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;

/** Starts a project, a model and an editor, and opens a session. */
export async function start(
  test: TestContext,
  files: Record<string, string>,
  script: Reply[],
  capabilities: acp.ClientCapabilities = FILES,
) {
  const project = await new Project(test, files).connect(script);
  const editor = await new Editor(project).initialize(capabilities);
  await editor.open();
  return { project, editor };
}

export class Editor {
  readonly process: ChildProcessWithoutNullStreams;
  readonly agent: acp.ClientContext;
  sessionId = "";
  notifications: acp.SessionNotification[] = [];
  readonly questions: acp.RequestPermissionRequest[] = [];
  readonly written: string[] = [];
  readonly asked: string[] = [];
  /** The open buffers, by path. Like Emacs, this editor never reloads one. */
  readonly buffers = new Map<string, string>();
  /** The user's answer: the id of an option, or nothing for a cancel. */
  answer: (question: acp.RequestPermissionRequest) => acp.MaybePromise<string | void> = () =>
    "once";
  fillIn: (form: acp.CreateElicitationRequest) => acp.CreateElicitationResponse = () => ({
    action: "decline",
  });
  write = (path: string, text: string) => {
    fs.writeFileSync(path, text);
    this.buffers.set(path, text);
  };
  private readonly news = new EventEmitter();
  private readonly violations: string[] = [];
  private readonly exit: Promise<unknown[]>;

  constructor(readonly project: Project) {
    this.process = spawn(binary("deepcode"), ["acp"], { cwd: project.scratch, env: project.env });
    this.process.stderr.pipe(process.stderr);
    this.exit = once(this.process, "close");
    project.endings.push(() => this.quit());
    this.agent = acp
      .client({ name: "tests" })
      .onNotification("session/update", ({ params }) => {
        this.notifications.push(params);
        this.news.emit("update");
      })
      .onRequest("session/request_permission", async ({ params }) => {
        this.questions.push(params);
        const optionId = await this.answer(params);
        return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
      })
      .onRequest("elicitation/create", ({ params }) => this.fillIn(params))
      .onRequest("fs/read_text_file", ({ params: { path } }) => {
        this.asked.push(path);
        // Editors keep line endings and byte-order marks to themselves.
        const text = this.buffers.get(path) ?? fs.readFileSync(path, "utf8");
        return { content: text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n") };
      })
      .onRequest("fs/write_text_file", ({ params: { path, content } }) => {
        this.written.push(path);
        this.write(path, content);
        return {};
      })
      .connect(this.checkedStream()).agent;
  }

  async initialize(clientCapabilities: acp.ClientCapabilities = FILES) {
    await this.agent.request("initialize", { protocolVersion: 1, clientCapabilities });
    return this;
  }

  async open(request: Partial<acp.NewSessionRequest> = {}) {
    const parameters = { cwd: this.project.root, mcpServers: [], ...request };
    const session = await this.agent.request("session/new", parameters);
    this.sessionId = session.sessionId;
    return session;
  }

  load(sessionId: string, cwd = this.project.root) {
    [this.sessionId, this.notifications] = [sessionId, []];
    return this.agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  }

  /** Gives the reason that the turn stopped for. */
  async prompt(...parts: (string | acp.ContentBlock)[]) {
    const prompt = parts.map((it) =>
      typeof it === "string" ? { type: "text" as const, text: it } : it,
    );
    const request: acp.PromptRequest = { sessionId: this.sessionId, prompt };
    return (await this.agent.request("session/prompt", request)).stopReason;
  }

  cancel() {
    return this.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  setMode(modeId: string) {
    return this.agent.request("session/set_mode", { sessionId: this.sessionId, modeId });
  }

  updates<Kind extends acp.SessionUpdate["sessionUpdate"]>(kind: Kind) {
    const own = this.notifications.filter((it) => it.sessionId === this.sessionId);
    return own.map((it) => it.update).filter((it): it is Update<Kind> => it.sessionUpdate === kind);
  }

  text(
    kind: `${"agent_message" | "agent_thought" | "user_message"}_chunk` = "agent_message_chunk",
  ) {
    return this.updates(kind)
      .map(({ content }) => (content.type === "text" ? content.text : ""))
      .join("");
  }

  /** Each tool call as it is drawn now. */
  calls() {
    const changes = this.updates("tool_call_update");
    return this.updates("tool_call").map((call) => {
      const own = changes.filter((change) => change.toolCallId === call.toolCallId);
      return Object.assign({}, call, ...own) as acp.ToolCall;
    });
  }

  async until(holds: () => unknown) {
    while (!holds()) await once(this.news, "update");
  }

  async quit() {
    this.process.stdin.end();
    assert.equal((await this.exit)[0], 0);
    assert.deepEqual(this.violations, []);
  }

  private checkedStream(): acp.Stream {
    const { stdin, stdout } = this.process;
    const wire = acp.ndJsonStream(
      Writable.toWeb(stdin),
      Readable.toWeb(stdout) as ReadableStream<Uint8Array>,
    );
    const methods = new Map<unknown, string>();
    const watch = (see: (message: acp.AnyMessage) => void) =>
      new TransformStream<acp.AnyMessage, acp.AnyMessage>({
        transform: (message, next) => (see(message), next.enqueue(message)),
      });
    const sent = watch((it) => "id" in it && "method" in it && methods.set(it.id, it.method));
    // An answer that comes after the test has closed the pipe is no fault of the agent's.
    sent.readable.pipeTo(wire.writable).catch(() => {});
    const received = watch((it) => {
      if ("method" in it) {
        this.violations.push(...violation(it.method, /(Request|Notification)$/, it.params));
      } else if ("result" in it) {
        this.violations.push(...violation(methods.get(it.id) ?? "", /Response$/, it.result));
      }
    });
    return { writable: sent.writable, readable: wire.readable.pipeThrough(received) };
  }
}

/** The words that a tool call shows. */
export function shown(call?: Pick<acp.ToolCallUpdate, "content">) {
  const blocks = call?.content?.flatMap((it) => (it.type === "content" ? [it.content] : []));
  return blocks?.map((block) => (block.type === "text" ? block.text : "")).join("\n") ?? "";
}

export function diffs(call?: Pick<acp.ToolCallUpdate, "content">) {
  const diffs = call?.content?.filter((it) => it.type === "diff") ?? [];
  return diffs.map(({ path, oldText, newText }) => [path, oldText ?? null, newText]);
}
