/** Which session the window shows. It passes that session's events on. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { describe } from "../messages";
import type { Attachment, Event, SessionEvent, SessionOption } from "../messages";
import { showError } from "./notify";
import type { Panel } from "./panel";
import type { Review } from "./review";
import type { Server } from "./server";
import type { StatusBar } from "./statusBar";

const LAST_SESSION = "lastSession";

/** After a reload, the server of the old window holds the session for a moment. */
const RESUME_TRIES = 10;
const RESUME_PAUSE_MS = 500;

/** What the answer to a resume may hold as well, and which cannot be drawn twice. */
const APPENDING = ["userMessage", "textDelta", "reasoningDelta", "toolStarted"];

export class Chat {
  private sessionId?: string;
  private options: SessionOption[] = [];
  /** Events that came while their session was being fetched. */
  private held?: { sessionId: string; events: Event[] };
  /** A turn that was joined halfway, whose reply has a gap until it is fetched again. */
  private joinedTurn?: string;
  private switching = Promise.resolve();

  constructor(
    private readonly server: Server,
    private readonly panel: Panel,
    private readonly review: Review,
    private readonly statusBar: StatusBar,
    private readonly memory: vscode.Memento,
  ) {
    server.onEvent((event) => this.receive(event));
    server.onRunning((isRunning) => {
      if (isRunning) this.restore().catch((error) => this.fail(error));
      else this.fail("The deepcode server has stopped.");
    });
  }

  fail(error: unknown): void {
    this.panel.update({ failure: describe(error) });
    this.statusBar.fail(describe(error));
  }

  async newSession(): Promise<void> {
    await this.show((await this.server.request("deepcode/session/new", {})).sessionId);
  }

  /** One switch at a time, in the order they were asked for. */
  show(sessionId: string): Promise<void> {
    const switched = this.switching.then(() => this.switchTo(sessionId));
    this.switching = switched.catch(() => {});
    return switched;
  }

  async redraw(): Promise<void> {
    await this.switching;
    if (this.sessionId && this.server.isRunning) await this.show(this.sessionId);
  }

  async delete(sessionId: string, title: string): Promise<void> {
    const detail = `“${title}” and its pending changes cannot be brought back.`;
    const question = "Delete this session?";
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Delete"))) {
      return;
    }
    await this.server.request("deepcode/session/delete", { sessionId });
    await (sessionId === this.sessionId ? this.newSession() : this.redraw());
    await this.panel.show("sessions");
  }

  async send(text: string, attachments: Attachment[] = []): Promise<void> {
    await this.server.request("deepcode/turn/start", { ...this.session(), text, attachments });
  }

  /** Lets the user change one of the options that the server lists. */
  async choose(option?: SessionOption): Promise<void> {
    option ??= await vscode.window.showQuickPick(
      this.options.map((it) => ({ ...it, description: it.value })),
    );
    if (!option) return;
    const text = `${option.command} `;
    const params = { ...this.session(), text };
    const { suggestions } = await this.server.request("deepcode/prompt/complete", params);
    const pick = await vscode.window.showQuickPick(
      suggestions.map((it) => ({ label: it.text, description: it.detail })),
      { title: option.label, placeHolder: `Now: ${option.value}` },
    );
    if (pick) await this.send(text + pick.label);
  }

  /** The server lists this option only for a session that has a preset. */
  async choosePreset(): Promise<void> {
    const none = { label: "Preset", command: "/preset", value: "none" };
    await this.choose(this.options.find((it) => it.command === none.command) ?? none);
  }

  /** Fetches what follows from the settings, or says what is wrong with them. */
  async refresh(): Promise<void> {
    try {
      await this.refreshStatus();
      const { current } = await this.server.request("deepcode/model/list", this.session());
      this.panel.update({ needsSetup: !current, failure: null });
    } catch (error) {
      this.fail(error);
    }
  }

  private async refreshStatus(): Promise<void> {
    const status = await this.server.request("deepcode/session/status", this.session());
    this.options = status.options;
    this.panel.update({ status });
    this.statusBar.describe(status.options);
  }

  private session(): { sessionId: string } {
    if (!this.sessionId) throw new Error("No session is open. Start a new one.");
    return { sessionId: this.sessionId };
  }

  private async restore(): Promise<void> {
    this.sessionId = undefined;
    const last = this.memory.get<string>(LAST_SESSION);
    const listed = this.server.request("deepcode/session/list", {});
    // Broken settings fail the list. The new session then shows what is wrong.
    const { sessions } = await listed.catch(() => ({ sessions: [] }));
    if (last && sessions.some((it) => it.sessionId === last)) {
      for (let tries = 1; tries <= RESUME_TRIES; tries++) {
        try {
          return await this.show(last);
        } catch (error) {
          if (tries === RESUME_TRIES) showError(error);
          else await sleep(RESUME_PAUSE_MS);
        }
      }
    }
    await this.newSession();
  }

  private async switchTo(sessionId: string): Promise<void> {
    const held = (this.held = { sessionId, events: [] as Event[] });
    const resumed = this.server.request("deepcode/session/resume", { sessionId });
    const session = await resumed.finally(() => (this.held = undefined));
    const previous = this.sessionId;
    this.sessionId = sessionId;
    this.joinedTurn = session.events.findLast((it) => it.type === "turnStarted")?.turnId;
    this.panel.post({ type: "session", session });
    this.statusBar.resume(session);
    for (const event of held.events) {
      if (!APPENDING.includes(event.type)) this.handle(event);
    }
    if (previous && previous !== sessionId) this.putAway(previous);
    await this.memory.update(LAST_SESSION, sessionId);
    await Promise.all([this.review.refresh(sessionId), this.refresh()]);
  }

  /** The server refuses while a turn runs, and the end of that turn tries again. */
  private putAway(sessionId: string): void {
    this.server.request("deepcode/session/close", { sessionId }).catch(() => {});
  }

  private receive(event: SessionEvent): void {
    if (event.sessionId === this.held?.sessionId) this.held.events.push(event);
    else if (event.sessionId === this.sessionId) this.handle(event);
    else if (event.type === "turnEnded") this.putAway(event.sessionId);
    else if (event.type === "permissionRequested") void this.offer(event.sessionId);
  }

  private async offer(sessionId: string): Promise<void> {
    const question = "Another deepcode session waits for your answer.";
    if (await vscode.window.showInformationMessage(question, "Show")) {
      await vscode.commands.executeCommand("deepcode.showSession", sessionId);
    }
  }

  private handle(event: Event): void {
    this.panel.draw(event);
    this.statusBar.follow(event);
    this.react(event)?.then(undefined, showError);
  }

  private react(event: Event): Thenable<unknown> | undefined {
    switch (event.type) {
      case "proposalsChanged":
        return this.review.refresh(this.session().sessionId);
      case "sessionSwitched":
        return this.show(event.to);
      case "chatClosed":
        return vscode.commands.executeCommand("deepcode.close");
      case "context":
      case "planningChanged":
        return this.refreshStatus();
      case "turnEnded":
        return event.turnId === this.joinedTurn ? this.redraw() : this.refresh();
    }
  }
}
