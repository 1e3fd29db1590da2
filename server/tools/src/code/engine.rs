//! The engine's process: QuickJS, whose only way out is a line to the server.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver};

use rquickjs::context::EvalOptions;
use rquickjs::{CatchResultExt, CaughtError, Ctx, Exception, Function, Promise, Runtime, Value};

use super::{Reply, Report};

const MAX_MEMORY_MB: usize = 256;
const MAX_PRINTED_BYTES: usize = 1 << 20;
const MAX_STACK_BYTES: usize = 4 << 20;
const FILE_NAME: &str = "program";

/// Sets up the globals, and gives the function that makes a value into text.
const PRELUDE: &str = r#"(call, print) => {
    const plain = (_, it) => it instanceof Set || it instanceof Map ? [...it]
        : it instanceof Error || typeof it === "bigint" ? String(it) : it;
    const text = it => (typeof it === "string" || it instanceof Error ? String(it)
        : JSON.stringify(it, plain) ?? "").toWellFormed();
    const log = (...values) => print(values.map(text).join(" "));
    globalThis.console = { log, info: log, warn: log, error: log };
    globalThis.tools = new Proxy({}, {
        get: (_, tool) => (input = {}) => JSON.parse(call(tool, JSON.stringify(input))),
    });
    return text;
}"#;

/// Runs one program for the server at the other end of standard input and output.
pub fn serve_engine() -> io::Result<()> {
    let (sender, lines) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(2 * MAX_STACK_BYTES);
    thread.spawn(move || {
        // The server waits for a line or the end of them, even after a panic.
        let _ = std::panic::catch_unwind(move || serve(lines));
        std::process::exit(0)
    })?;
    // This thread only reads, so that a program never outlives a server that was killed.
    io::stdin().lines().try_for_each(|line| sender.send(line?).map_err(io::Error::other))
}

fn serve(lines: Receiver<String>) -> Result<(), Box<dyn std::error::Error>> {
    let code: String = serde_json::from_str(&lines.recv()?)?;
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(MAX_MEMORY_MB << 20);
    runtime.set_max_stack_size(MAX_STACK_BYTES);
    let printed = Rc::new(RefCell::new(String::new()));
    rquickjs::Context::full(&runtime)?.with(|ctx| {
        let result = evaluate(&ctx, &code, lines, printed.clone()).catch(&ctx).map_err(describe);
        Ok(say(&Report::Ended { printed: printed.take().trim_end().into(), result })?)
    })
}

fn evaluate<'js>(
    ctx: &Ctx<'js>,
    code: &str,
    lines: Receiver<String>,
    printed: Rc<RefCell<String>>,
) -> rquickjs::Result<String> {
    let call = move |ctx: Ctx<'js>, tool: String, arguments: String| {
        say(&Report::Call { tool, arguments })?;
        let line = lines.recv().map_err(io::Error::other)?;
        let reply: Reply = serde_json::from_str(&line).map_err(io::Error::other)?;
        reply.map_err(|error| Exception::throw_message(&ctx, &error))
    };
    let print = move |ctx: Ctx<'js>, line: String| {
        let printed = &mut *printed.borrow_mut();
        if printed.len() + line.len() > MAX_PRINTED_BYTES {
            return Err(Exception::throw_message(&ctx, "The log is over 1 MB. Print a summary."));
        }
        printed.extend([&line, "\n"]);
        Ok(())
    };
    let ways_out = (Function::new(ctx.clone(), call)?, Function::new(ctx.clone(), print)?);
    let text: Function = ctx.eval::<Function, _>(PRELUDE)?.call(ways_out)?;

    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(FILE_NAME.into()));
    // On the code's first line, so that errors name the lines as they were written.
    let program: Promise =
        ctx.eval_with_options(format!("(async () => {{ {code}\n}})()"), options)?;
    let value: Value = program.finish()?;
    // Calls that were begun without an `await` still run.
    let _ = ctx.drain_jobs();
    text.call((value,))
}

fn describe(error: CaughtError<'_>) -> String {
    let no_memory = format!("The program needs more than {MAX_MEMORY_MB} MB. Keep less at once.");
    match error {
        CaughtError::Exception(thrown) => {
            let stack = thrown.stack().unwrap_or_default();
            let place = stack.split_once(&format!("{FILE_NAME}:")).map(|(_, rest)| rest);
            let line = place.and_then(|it| it.split(|c: char| !c.is_ascii_digit()).next());
            let place = line.map(|line| format!(" at line {line}")).unwrap_or_default();
            match thrown.message().unwrap_or_default() {
                message if message == "out of memory" => no_memory,
                message => format!("The program failed{place}: {message}"),
            }
        }
        // QuickJS throws `null` when it has no room left even for an error.
        CaughtError::Value(thrown) if thrown.is_null() => no_memory,
        CaughtError::Value(thrown) => {
            let text = thrown.get::<rquickjs::Coerced<String>>().map(|text| text.0);
            format!("The program threw: {}", text.unwrap_or_default())
        }
        CaughtError::Error(rquickjs::Error::WouldBlock) => {
            "The program waits for a promise that nothing will settle.".into()
        }
        CaughtError::Error(error) => format!("The program failed: {error}"),
    }
}

fn say(report: &Report) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(report)?)
}
