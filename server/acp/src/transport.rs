//! One message a line on standard input and output. No line ends the connection.

use std::io;

use agent_client_protocol::Lines;
use futures::{Sink, Stream, sink, stream};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Stdin, Stdout};

/// Several times the largest prompt, which JSON's escapes make longer.
const MAX_LINE_BYTES: u64 = 64 << 20;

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
        false => String::from_utf8_lossy(&line).into(),
    };
    Ok(Some((line, input)))
}
