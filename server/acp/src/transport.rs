//! One message a line on standard input and output. No line ends the connection.

use std::io;

use agent_client_protocol::{Error, ErrorCode, Lines};
use deepcode_text::replace_lone_surrogates;
use futures::{Sink, Stream, sink, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Stdin, Stdout};

/// Several times the largest prompt, which JSON's escapes make longer.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// The method of the request that stands in for one that cannot be read. Its parameters are the
/// error to answer with.
pub(crate) const UNREADABLE: &str = "_deepcode/unreadable";

pub(crate) fn stdio()
-> Lines<impl Sink<String, Error = io::Error>, impl Stream<Item = io::Result<String>>> {
    let input = BufReader::with_capacity(64 << 10, tokio::io::stdin());
    Lines::new(sink::unfold(tokio::io::stdout(), write_line), stream::try_unfold(input, read_line))
}

async fn write_line(mut output: Stdout, line: String) -> io::Result<Stdout> {
    output.write_all((line + "\n").as_bytes()).await?;
    output.flush().await?;
    Ok(output)
}

async fn read_line(mut input: BufReader<Stdin>) -> io::Result<Option<(String, BufReader<Stdin>)>> {
    let (mut line, mut is_too_long) = (Vec::new(), false);
    while (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? as u64
        == MAX_LINE_BYTES
        && !line.ends_with(b"\n")
    {
        is_too_long = true;
        line.clear();
    }
    // This is no JSON either, so it comes back to the client in a parse error.
    let line = match is_too_long {
        true => format!("The message is over {} MB.", MAX_LINE_BYTES >> 20),
        false if line.is_empty() => return Ok(None),
        false => readable(line),
    };
    Ok(Some((line, input)))
}

/// The crate finds no id in a message that nests too deeply, so one side would wait for ever.
fn readable(mut line: Vec<u8>) -> String {
    #[derive(Deserialize)]
    struct Head {
        id: Value,
        method: Option<String>,
    }
    replace_lone_surrogates(&mut line);
    let line = String::from_utf8_lossy(&line).into_owned();
    let Err(cause) = serde_json::from_str::<Value>(&line) else { return line };
    let Ok(Head { id, method }) = serde_json::from_str(&line) else { return line };
    let error = Error::new(ErrorCode::PARSE_ERROR, format!("A message cannot be read: {cause}."));
    let stand_in = match method {
        Some(_) => json!({ "jsonrpc": "2.0", "id": id, "method": UNREADABLE, "params": error }),
        None => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
    };
    stand_in.to_string()
}
