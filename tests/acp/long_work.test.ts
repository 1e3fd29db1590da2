import assert from "node:assert/strict";
import { test } from "node:test";
import { diffs, shown, start } from "./editor.ts";
import { DONE, call, edit } from "./project.ts";

const PLAN = { text: "# Plan\n1. Edit it." };
const QUESTION = call("ask_user", { question: "Which port?", choices: ["80", "443"] });

test("a plan is approved, and its work is done within the same prompt", async (t) => {
  const steps = [
    { text: "Look", status: "done" },
    { text: "Edit", status: "active" },
  ];
  const change = edit("a.txt", "one", "1");
  const script = [change, PLAN, call("checklist", { steps }), change, DONE];
  const { project, editor } = await start(t, { "a.txt": "one\n" }, script);
  await editor.setMode("plan");
  assert.equal(await editor.prompt("Change it"), "end_turn");

  assert.deepEqual(
    editor.questions.map((it) => it.toolCall.kind),
    ["switch_mode", "edit"],
  );
  assert.deepEqual(
    editor.calls().map((it) => it.status),
    ["failed", "completed", "completed", "completed"],
  );
  assert.deepEqual(
    editor.updates("current_mode_update").map((it) => it.currentModeId),
    ["plan", "ask"],
  );
  assert.equal(project.read("a.txt"), "1\n");
  const entries = () =>
    editor
      .updates("plan")
      .at(-1)
      ?.entries.map((it) => `${it.content} ${it.status}`);
  assert.deepEqual(entries(), ["Look completed", "Edit in_progress"]);
  await editor.load(editor.sessionId);
  assert.deepEqual(entries(), ["Look completed", "Edit in_progress"]);
});

test("a plan that is turned down leaves the session planning", async (t) => {
  const { editor } = await start(t, {}, [PLAN]);
  editor.answer = () => "deny";
  await editor.prompt("/plan Change it");
  assert.equal(editor.updates("current_mode_update").at(-1)?.currentModeId, "plan");
});

test("a question is a choice of buttons", async (t) => {
  const { project, editor } = await start(t, {}, [QUESTION, DONE]);
  editor.answer = ({ options }) => options.find((it) => it.name === "443")?.optionId;
  await editor.prompt("Serve");
  assert.deepEqual(
    editor.calls().map((it) => it.title),
    ["Which port?"],
  );
  assert.match(await project.lastRequest(), /The user answered: 443/);
});

for (const [content, heard] of [
  [{ text: "8080" }, /The user answered: 8080/],
  [{ choice: "2" }, /The user answered: 443/],
  [{ choice: "2", text: "Redirect too." }, /The user answered: 443\. Redirect too/],
  [{}, /The user chose nothing/],
] as const) {
  test(`a question is a form where there are forms: ${JSON.stringify(content)}`, async (t) => {
    const { project, editor } = await start(t, {}, [QUESTION, DONE], { elicitation: { form: {} } });
    editor.fillIn = () => ({ action: "accept", content });
    await editor.prompt("Serve");
    assert.match(await project.lastRequest(), heard);
  });
}

for (const [answer, status, text] of [
  ["once", "completed", "1\n"],
  ["deny", "failed", "one\n"],
]) {
  test(`a sub-agent's edit shows its diff and waits for the answer: ${answer}`, async (t) => {
    const script = [call("agent", { task: "Change it" }), edit("a.txt", "one", "1"), DONE, DONE];
    const { project, editor } = await start(t, { "a.txt": "one\n" }, script);
    editor.answer = () => answer;
    await editor.prompt("Delegate");
    assert.deepEqual(diffs(editor.questions[0]?.toolCall), [
      [project.path("a.txt"), "one\n", "1\n"],
    ]);
    assert.deepEqual(
      editor.calls().map((it) => it.status),
      ["completed", status],
    );
    assert.match(shown(editor.calls()[0]), /edit a\.txt/);
    assert.equal(project.read("a.txt"), text);
  });
}

test("a goal ends with its checks and its diff", async (t) => {
  const script = [edit("a", "one", "1"), call("goal", { action: "complete" })];
  const { editor } = await start(t, { a: "one\n" }, script);
  assert.equal(await editor.prompt("/goal Mend it\n--check grep 1 a"), "end_turn");
  assert.match(editor.text(), /`grep 1 a` passed.*```.*-one\n\+1\n.*is complete/s);
});

test("the end of a background command is told", async (t) => {
  const script = [call("bash", { command: "tail -f /dev/null", background: true }), DONE];
  const { editor } = await start(t, {}, script);
  await editor.prompt("Serve");
  await editor.prompt("/background stop 1");
  await editor.until(() => /Background command 1 exited with \d+: tail/.test(editor.text()));
});

test("each edit of a program asks, until the rest of the turn is accepted", async (t) => {
  const program = `for (const file_path of ["a", "b", "c"])
    await tools.edit({ file_path, old_string: "one", new_string: "1" });`;
  const files = { a: "one\n", b: "one\n", c: "one\n" };
  const { project, editor } = await start(t, files, [call("code", { code: program }), DONE]);
  editor.answer = () => (editor.questions.length === 1 ? "once" : "acceptForTurn");
  await editor.prompt("Change all");
  const asked = editor.questions.map((it) => diffs(it.toolCall)[0]?.[0]);
  assert.deepEqual(asked, [project.path("a"), project.path("b")]);
  assert.equal(project.read("c"), "1\n");
});
