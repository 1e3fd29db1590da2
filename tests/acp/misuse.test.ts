// Every method with missing, wrong and huge parameters, and out of order.
import assert from "node:assert/strict";
import { test } from "node:test";
import { AGENT_METHODS, type RequestError } from "@agentclientprotocol/sdk";
import { Editor, start } from "./editor.ts";
import { DONE, Project } from "./project.ts";

const [INVALID_REQUEST, UNKNOWN_METHOD, INVALID, NOT_FOUND] = [-32600, -32601, -32602, -32002];
/** To end a session that is not there is no error. */
const IDEMPOTENT = ["session/close", "session/delete"];
const HUGE = "x".repeat(17 << 20);

/** Each request that deepcode serves, with just the parameters that it needs. */
function requests(sessionId: string, cwd: string): Record<string, Record<string, unknown>> {
  return {
    "session/new": { cwd, mcpServers: [] },
    "session/load": { sessionId, cwd, mcpServers: [] },
    "session/resume": { sessionId, cwd },
    "session/prompt": { sessionId, prompt: [{ type: "text", text: "Hello" }] },
    "session/set_mode": { sessionId, modeId: "ask" },
    "session/set_config_option": { sessionId, configId: "mode", value: "ask" },
    "session/close": { sessionId },
    "session/delete": { sessionId },
    "session/list": {},
  };
}

async function refused(editor: Editor, method: string, params: unknown, ...codes: number[]) {
  const what = `${method} ${JSON.stringify(params)?.slice(0, 200)}`;
  await assert.rejects(
    editor.agent.request(method, params),
    (error: RequestError) => {
      assert.ok(codes.includes(error.code), `${what}: ${error.code} ${error.message}`);
      assert.ok(JSON.stringify([error.message, error.data]).length < 10_000, what);
      return true;
    },
    what,
  );
}

test("requests before initialize are refused, and a later version is answered with ours", async (t) => {
  const editor = new Editor(new Project(t));
  for (const [method, params] of Object.entries(requests("none", editor.project.root))) {
    await refused(editor, method, params, INVALID_REQUEST);
  }
  await editor.cancel();
  for (const params of [undefined, [], { protocolVersion: -1 }, { protocolVersion: [HUGE] }]) {
    await refused(editor, "initialize", params, INVALID);
  }
  const { protocolVersion } = await editor.agent.request("initialize", { protocolVersion: 99 });
  assert.equal(protocolVersion, 1);
  assert.ok((await editor.open()).sessionId);
});

test("a missing, wrong or huge parameter is refused, and the session goes on", async (t) => {
  const { project, editor } = await start(t, { "file.txt": "" }, [DONE]);
  const { sessionId } = editor;
  for (const [method, params] of Object.entries(requests(sessionId, project.root))) {
    for (const name of Object.keys(params)) {
      for (const value of [undefined, 7, { a: [] }]) {
        await refused(editor, method, { ...params, [name]: value }, INVALID);
      }
      if (IDEMPOTENT.includes(method)) continue;
      await refused(editor, method, { ...params, [name]: HUGE }, INVALID, NOT_FOUND);
    }
  }
  for (const cwd of ["relative", project.path("missing"), project.path("file.txt")]) {
    await refused(editor, "session/new", { cwd, mcpServers: [] }, INVALID);
  }
  for (const params of [{ cwd: 7 }, { cwd: "relative" }, { cursor: "2" }]) {
    await refused(editor, "session/list", params, INVALID);
  }
  for (const block of [
    { type: "text", text: " " },
    { type: "text", text: HUGE },
    { type: "image", mimeType: "image/png", data: HUGE },
    { type: "audio", mimeType: "audio/wav", data: "" },
    { type: "resource", resource: { uri: "file:///a.pdf", blob: "" } },
    { type: "hologram" },
  ]) {
    await refused(editor, "session/prompt", { sessionId, prompt: [block] }, INVALID);
  }
  for (const change of [
    { configId: "model" },
    { configId: "effort" },
    { type: "boolean", value: true },
  ]) {
    const params = { sessionId, configId: "mode", value: "nonsense", ...change };
    await refused(editor, "session/set_config_option", params, INVALID);
  }
  for (const params of [undefined, { sessionId: 7 }, { sessionId: HUGE }, { sessionId }]) {
    await editor.agent.notify<unknown>("session/cancel", params);
  }
  assert.equal(await editor.prompt("Hello"), "end_turn");
});

test("unknown sessions and methods are refused", async (t) => {
  const { project, editor } = await start(t, {}, [DONE]);
  const served = requests("../unknown", project.root);
  for (const [method, params] of Object.entries(served)) {
    if (!("sessionId" in params) || IDEMPOTENT.includes(method)) continue;
    await refused(editor, method, params, INVALID, NOT_FOUND);
  }
  for (const method of [...Object.values(AGENT_METHODS), "_private", "nonsense"]) {
    if (method in served || method === "initialize") continue;
    await refused(editor, method, { sessionId: editor.sessionId }, UNKNOWN_METHOD, INVALID);
  }
  assert.equal(await editor.prompt("Hello"), "end_turn");
});

test("requests that are sent all at once are each answered", async (t) => {
  const { project, editor } = await start(t, {}, [DONE, DONE, DONE]);
  await editor.prompt("Hello");
  const all = Object.entries(requests(editor.sessionId, project.root));
  const sent = [...all, ...all.toReversed()].map(([method, it]) =>
    editor.agent.request(method, it),
  );
  for (const outcome of await Promise.allSettled(sent)) {
    if (outcome.status === "fulfilled") continue;
    assert.match((outcome.reason as Error).message, /session/i);
  }
  assert.ok((await editor.open()).sessionId);
});

test("half a surrogate pair is read, and a request that nests too deeply is answered", async (t) => {
  const { project, editor } = await start(t, {}, [DONE]);
  const deep = Array.from({ length: 200 }).reduce<object>((inner) => ({ inner }), {});
  await assert.rejects(editor.open({ _meta: { deep } }), /cannot be read/);
  assert.equal(await editor.prompt("Half \ud83d of it"), "end_turn");
  assert.match(await project.lastRequest(), /Half \ufffd of it/);
});

test("lines that are no messages do not end the connection", async (t) => {
  const { editor } = await start(t, {}, [DONE]);
  const answerToNothing = '{"jsonrpc":"2.0","id":"none","result":{}}';
  for (const line of ["", "{", "[]", "7", "[".repeat(100_000), answerToNothing, HUGE.repeat(4)]) {
    editor.process.stdin.write(line + "\n");
  }
  await new Promise((done) => editor.process.stdin.write(Buffer.from([0xff, 0xfe, 0x0a]), done));
  assert.equal(await editor.prompt("Hello"), "end_turn");
});
