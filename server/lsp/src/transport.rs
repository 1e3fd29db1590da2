//! Runs tower-lsp on standard input and output, and makes up for what it gets wrong.

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use deepcode_text::shorten_error;
use futures::{FutureExt, StreamExt, future, stream};
use serde_json::json;
use tokio_util::codec::FramedRead;
use tokio_util::io::StreamReader;
use tokio_util::sync::CancellationToken;
use tower::{Service, service_fn};
use tower_lsp::jsonrpc::{Error, Request, Response};
use tower_lsp::{ClientSocket, ExitedError, LanguageServer, LspService, Server};

use crate::frames::{Frames, UNREADABLE};

/// With tower-lsp's default of four, a few slow requests would hold up typing and cancellation.
const CONCURRENT_REQUESTS: usize = 1024;

/// How long replies that are under way get to leave once the editor is done with us.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// Serves until `exit` or the end of input, neither of which stops tower-lsp by itself.
pub(crate) async fn serve(
    mut service: LspService<impl LanguageServer>,
    socket: ClientSocket,
) -> ExitCode {
    let over = CancellationToken::new();
    let shut_down = Arc::new(AtomicBool::new(false));

    let input = FramedRead::with_capacity(tokio::io::stdin(), Frames::default(), 64 << 10)
        .take_until(over.clone().cancelled_owned())
        .chain(stream::poll_fn(|_| {
            over.cancel();
            None.into()
        }));
    let service = service_fn({
        let (over, shut_down) = (over.clone(), shut_down.clone());
        move |request: Request| {
            match request.method() {
                "shutdown" => shut_down.store(true, Ordering::Relaxed),
                "exit" => over.cancel(),
                UNREADABLE => {
                    let (_, id, params) = request.into_parts();
                    let error = params.and_then(|params| serde_json::from_value(params).ok());
                    let error = error.unwrap_or_else(Error::method_not_found);
                    return future::ok(id.map(|id| Response::from_error(id, error))).left_future();
                }
                _ => {}
            }
            answer(&mut service, request).right_future()
        }
    });

    let server = Server::new(Box::pin(StreamReader::new(input)), tokio::io::stdout(), socket);
    tokio::select! {
        () = server.concurrency_level(CONCURRENT_REQUESTS).serve(service) => {}
        () = over.cancelled().then(|()| tokio::time::sleep(LAST_WORDS)) => {}
    }
    if shut_down.load(Ordering::Relaxed) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A handler that panics fails its own request. Left alone, it would end the server.
fn answer<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
) -> impl Future<Output = Result<Option<Response>, ExitedError>> + use<S> {
    let id = request.id().cloned();
    // tower-lsp leaves a request for an unknown method that starts with `$/` unanswered.
    let unknown = id.clone().map(|id| Response::from_error(id, Error::method_not_found()));
    let crashed = |_| Ok(id.map(|id| Response::from_error(id, Error::internal_error())));
    let handled = AssertUnwindSafe(service.call(with_expected_params(request)));
    handled
        .catch_unwind()
        .map(|outcome| Ok(outcome.unwrap_or_else(crashed)?.map(shortened).or(unknown)))
}

fn shortened(response: Response) -> Response {
    let (id, mut result) = response.into_parts();
    if let Err(Error { message, .. }) = &mut result {
        shorten_error(message.to_mut());
    }
    Response::from_parts(id, result)
}

/// Clients write "no parameters" as nothing, `null` or `{}`, and each handler takes only one.
fn with_expected_params(request: Request) -> Request {
    let (method, id, params) = request.into_parts();
    let params = match params {
        _ if matches!(&*method, "shutdown" | "exit") => None,
        Some(params) if !params.is_null() && params != json!([]) => Some(params),
        _ => Some(json!({})),
    };
    let mut request = Request::build(method);
    if let Some(id) = id {
        request = request.id(id);
    }
    if let Some(params) = params {
        request = request.params(params);
    }
    request.finish()
}

#[cfg(test)]
mod tests {
    use tower_lsp::jsonrpc::Result;
    use tower_lsp::lsp_types::{InitializeParams, InitializeResult, InitializedParams};

    use super::*;

    struct Faulty;

    #[tower_lsp::async_trait]
    impl LanguageServer for Faulty {
        async fn initialize(&self, _: InitializeParams) -> Result<InitializeResult> {
            Ok(InitializeResult::default())
        }

        async fn initialized(&self, _: InitializedParams) {
            panic!("a fault in a notification");
        }

        async fn shutdown(&self) -> Result<()> {
            Ok(())
        }
    }

    impl Faulty {
        async fn crash(&self, _: serde_json::Value) -> Result<()> {
            panic!("a fault in a request");
        }
    }

    #[tokio::test]
    async fn a_handler_that_panics_fails_only_its_own_message() {
        let (mut service, _socket) =
            LspService::build(|_| Faulty).custom_method("crash", Faulty::crash).finish();
        let start = Request::build("initialize").id(1).params(json!({ "capabilities": {} }));
        answer(&mut service, start.finish()).await.unwrap();

        for (request, expected) in [
            (Request::build("initialized"), None),
            (
                Request::build("crash").id(2),
                Some(Response::from_error(2.into(), Error::internal_error())),
            ),
            (Request::build("shutdown").id(3), Some(Response::from_ok(3.into(), json!(null)))),
        ] {
            assert_eq!(answer(&mut service, request.finish()).await.unwrap(), expected);
        }
    }
}
