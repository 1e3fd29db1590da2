//! Listing, renaming, forking, exporting, closing and deleting sessions.

use std::path::{Path, PathBuf};
use std::{fs, io};

use deepcode_config::{Config, Environment, create_private_folder};
use deepcode_protocol::{
    CloseSessionParams, DeleteSessionParams, Done, ExportSessionParams, ExportSessionResponse,
    ForkSessionParams, ListSessionsParams, ListSessionsResponse, NewSessionResponse,
    RenameSessionParams, SessionId, SessionSummary,
};
use deepcode_session::Store;
use deepcode_text::one_line;

use super::undo::checkpoints;
use super::{new_session_id, saved_outputs, store};
use crate::{Agent, Error, Result, Serve, blocking};

const MAX_TITLE_CHARS: usize = 200;

/// What a session keeps besides its file.
const FOLDERS: [fn(&Config, &SessionId) -> PathBuf; 3] = [checkpoints, saved_outputs, transcripts];

/// The folder of each project that has stored sessions.
pub async fn project_folders(environment: &Environment) -> Result<Vec<PathBuf>> {
    let sessions_dir = environment.sessions_dir()?;
    blocking(move || Store::workspaces(&sessions_dir)).await
}

impl Serve<ListSessionsParams> for Agent {
    async fn serve(&self, params: ListSessionsParams) -> Result<ListSessionsResponse> {
        let agent = self.clone();
        let sessions = blocking(move || agent.list_sessions(params.query.as_deref())).await??;
        Ok(ListSessionsResponse { sessions })
    }
}

impl Serve<RenameSessionParams> for Agent {
    async fn serve(&self, params: RenameSessionParams) -> Result<Done> {
        let title = one_line(&params.title);
        if !(1..=MAX_TITLE_CHARS).contains(&title.chars().count()) {
            return Err(Error::invalid(format!("A title has 1 to {MAX_TITLE_CHARS} characters.")));
        }
        store(&self.load_settings()?).rename(&params.session_id.0, &title)?;
        Ok(Done {})
    }
}

impl Serve<ForkSessionParams> for Agent {
    async fn serve(&self, params: ForkSessionParams) -> Result<NewSessionResponse> {
        let (config, session_id) = (self.load_settings()?, new_session_id());
        let new_id = session_id.clone();
        blocking(move || {
            store(&config).fork(&params.session_id.0, &new_id.0)?;
            for folder in FOLDERS {
                // Without them the fork still works, and says what is missing once it needs it.
                let _ = share(&folder(&config, &params.session_id), &folder(&config, &new_id));
            }
            Result::Ok(())
        })
        .await??;
        Ok(NewSessionResponse { session_id })
    }
}

impl Serve<ExportSessionParams> for Agent {
    async fn serve(&self, params: ExportSessionParams) -> Result<ExportSessionResponse> {
        let store = store(&self.load_settings()?);
        let read = move || match store.read(&params.session_id.0) {
            Err(deepcode_session::Error::NotFound(id)) => store.read_transcript(&id),
            read => read,
        };
        Ok(ExportSessionResponse { markdown: blocking(read).await??.to_markdown() })
    }
}

impl Serve<CloseSessionParams> for Agent {
    async fn serve(&self, params: CloseSessionParams) -> Result<Done> {
        if let Ok(session) = self.session(&params.session_id) {
            session.save()?;
            self.close_session(&session.id)?;
        }
        Ok(Done {})
    }
}

impl Serve<DeleteSessionParams> for Agent {
    async fn serve(&self, DeleteSessionParams { session_id }: DeleteSessionParams) -> Result<Done> {
        let has_no_file = self.session(&session_id).is_ok_and(|it| it.journal.lock().is_none());
        self.close_session(&session_id)?;
        if !has_no_file {
            let config = self.load_settings()?;
            blocking(move || {
                store(&config).delete(&session_id.0)?;
                for folder in FOLDERS {
                    // A session need not have each.
                    let _ = fs::remove_dir_all(folder(&config, &session_id));
                }
                Result::Ok(())
            })
            .await??;
        }
        Ok(Done {})
    }
}

impl Agent {
    pub(crate) fn list_sessions(&self, query: Option<&str>) -> Result<Vec<SessionSummary>> {
        let store = store(&self.load_settings()?);
        let stored = query.map_or_else(|| store.list(), |query| store.search(query))?;
        let stored = stored.into_iter().map(|it| SessionSummary {
            session_id: SessionId(it.id),
            title: it.title,
            updated: Some(format!("{:.0}", it.updated)),
        });
        let open: Vec<_> = self.sessions.lock().values().rev().cloned().collect();
        let unused = open.iter().filter(|it| query.is_none() && it.journal.lock().is_none());
        let unused = unused.map(|it| SessionSummary {
            session_id: it.id.clone(),
            title: "New session".into(),
            updated: None,
        });
        Ok(unused.chain(stored).collect())
    }

    /// Takes its hunks off the screen and lets other processes have it.
    fn close_session(&self, id: &SessionId) -> Result<()> {
        let Ok(session) = self.session(id) else { return Ok(()) };
        // An undo holds the conversation without being a turn.
        if session.inbox.running_turn().is_some() || session.conversation.try_lock().is_err() {
            return Err(Error::invalid("That session is at work. Cancel its turn first."));
        }
        self.sessions.lock().remove(id);
        session.journal.lock().take();
        session.view.restore(Default::default());
        session.state.lock().awaited_edits.clear();
        tokio::spawn(async move { session.end().await });
        Ok(())
    }
}

fn transcripts(config: &Config, id: &SessionId) -> PathBuf {
    store(config).transcripts(&id.0).folder().into()
}

/// A link outlives the deletion of either session.
fn share(from: &Path, to: &Path) -> io::Result<()> {
    let files = fs::read_dir(from)?;
    create_private_folder(to)?;
    files.flatten().try_for_each(|file| fs::hard_link(file.path(), to.join(file.file_name())))
}
