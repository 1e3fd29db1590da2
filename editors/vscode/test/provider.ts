/** A Chat Completions server whose replies a test gives as it goes, and at its own pace. */

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";

/** Sends one delta at each call of `send`, and ends the reply when it returns. */
export type Reply = (send: (delta: object) => void) => unknown;

export const KEY = "right-key";
export const MODEL = "demo-large";

export function say(content: string, reasoning?: string): Reply {
  return (send) => {
    send({ reasoning_content: reasoning });
    for (const word of content.split(/(?<= )/)) send({ content: word });
  };
}

export function call(name: string, input: object): Reply {
  const called = { name, arguments: JSON.stringify(input) };
  const id = crypto.randomUUID();
  return (send) => send({ tool_calls: [{ index: 0, id, type: "function", function: called }] });
}

/** Calls a tool that is not in the model's list. */
export function callRare(tool: string, input: object): Reply {
  return call("tools", { tool, arguments: input });
}

export function edit(file_path: string, old_string: string, new_string: string): Reply {
  return call("edit", { file_path, old_string, new_string });
}

/** A reply that stays open until the test ends it. */
export function stream() {
  let end = () => {};
  let open: (write: (content: string) => void) => void;
  const opened = new Promise<(content: string) => void>((resolve) => (open = resolve));
  const reply: Reply = (send) => {
    open((content) => send({ content }));
    return new Promise<void>((resolve) => (end = resolve));
  };
  return { reply, opened, end: () => end() };
}

export class Provider {
  /** The body of each request that offered tools. */
  readonly requests: string[] = [];
  replies: Reply[] = [];
  private readonly server = createServer((request, response) => {
    void this.answer(request, response);
  });

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await readText(request);
    const json = (status: number, value: object) =>
      void response.writeHead(status).end(JSON.stringify(value));
    if (request.headers.authorization !== `Bearer ${KEY}`) {
      return json(401, { error: { message: "Wrong key." } });
    }
    if (request.method === "GET") return json(200, { data: [{ id: MODEL }, { id: "demo-small" }] });
    if (request.url?.endsWith("/transcriptions")) return json(200, { text: "Spoken words." });

    const isTurn = body.includes('"tools":');
    if (isTurn) this.requests.push(body);
    const reply = isTurn ? this.replies.shift() : say("OK");
    if (!reply) return json(400, { error: { message: "The script has ended." } });
    response.writeHead(200, { "content-type": "text/event-stream" });
    const chunk = (value: object) => response.write(`data: ${JSON.stringify(value)}\n\n`);
    await reply((delta) => chunk({ choices: [{ index: 0, delta }] }));
    const usage = {
      prompt_tokens: Math.round(body.length / 4),
      completion_tokens: 90,
      cost: 0.004,
    };
    chunk({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }], usage });
    response.end("data: [DONE]\n\n");
  }
}
