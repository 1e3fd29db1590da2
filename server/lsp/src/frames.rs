//! Screens incoming messages, since tower-lsp stops serving at the first that it cannot read.

use std::io;

use deepcode_text::replace_lone_surrogates;
use serde::Deserialize;
use serde_json::json;
use tokio_util::bytes::{Buf, Bytes, BytesMut};
use tokio_util::codec::Decoder;
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};

/// The method of the request that stands in for a message that cannot be read. Its parameters are
/// the error to answer with.
pub(crate) const UNREADABLE: &str = "$/deepcode/unreadable";

const MAX_HEADER_BYTES: usize = 4 << 10;
/// Several times the largest file that the agent works on.
const MAX_BODY_BYTES: usize = 256 << 20;

/// Yields whole messages, header included. A bad header is an error: nothing then tells where the
/// next message starts.
#[derive(Default)]
pub(crate) struct Frames {
    /// What is still to come of a message that is too large.
    to_skip: usize,
}

impl Decoder for Frames {
    type Item = Bytes;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<Bytes>> {
        let skipped = self.to_skip.min(input.len());
        input.advance(skipped);
        self.to_skip -= skipped;

        let no_length = || io::Error::other("a message has no Content-Length header");
        let Some(end) = input.windows(4).take(MAX_HEADER_BYTES).position(|it| it == b"\r\n\r\n")
        else {
            return if input.len() < MAX_HEADER_BYTES { Ok(None) } else { Err(no_length()) };
        };
        let length = content_length(&input[..end]).ok_or_else(no_length)?;
        if length > MAX_BODY_BYTES {
            self.to_skip = length.saturating_add(end + 4);
            let cause = format!("A message over {} MB was passed over.", MAX_BODY_BYTES >> 20);
            return Ok(Some(stand_in(Id::Null, ErrorCode::InvalidRequest, cause)));
        }
        if input.len() - (end + 4) < length {
            return Ok(None);
        }
        input.advance(end + 4);
        let mut body = input.split_to(length);
        if check(&body).is_err() {
            replace_lone_surrogates(&mut body);
            if let Err(cause) = check(&body) {
                let code =
                    if cause.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
                let cause = format!("A message cannot be read: {cause}.");
                return Ok(Some(stand_in(request_id(&body), code, cause)));
            }
        }
        Ok(Some(framed(&body)))
    }
}

fn framed(body: &[u8]) -> Bytes {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat().into()
}

fn stand_in(id: Id, code: ErrorCode, message: String) -> Bytes {
    let error = Error { code, message: message.into(), data: None };
    let request = json!({ "jsonrpc": "2.0", "id": id, "method": UNREADABLE, "params": error });
    framed(request.to_string().as_bytes())
}

/// Without it, the sender of a request that nests too deeply would wait for ever.
fn request_id(body: &[u8]) -> Id {
    #[derive(Deserialize)]
    struct Head {
        id: Id,
        method: Option<String>,
    }
    let head = serde_json::from_slice::<Head>(body).ok();
    head.filter(|head| head.method.is_some()).map_or(Id::Null, |head| head.id)
}

fn content_length(header: &[u8]) -> Option<usize> {
    let mut fields = str::from_utf8(header).ok()?.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.eq_ignore_ascii_case("content-length"))?.1.trim().parse().ok()
}

fn check(body: &[u8]) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "it is no JSON-RPC request or response")]
    #[expect(dead_code, reason = "only whether it parses matters")]
    enum Message {
        Request(Request),
        Response(Response),
    }
    serde_json::from_slice::<Message>(body).map(drop)
}
