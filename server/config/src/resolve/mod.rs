//! Lays the sources over each other, weakest first.

mod access;
mod agent;
mod connections;
mod documents;
mod hooks;
mod layer;
mod mcp;

use std::path::Path;

use self::documents::Documents;
use self::hooks::HookSource;
use self::layer::{Author, Layer, Ledger};
use crate::document::near_name;
use crate::format::{
    CONFIG_FILE, ConfigFile, ConnectionVariables, CredentialsFile, Format, SECURITY_FILE,
    SETTINGS_FILE, SecurityFile, SettingsFile, VARIABLE_PREFIX, Variables,
};
use crate::hooks::{PROJECT_HOOK_FILES, USER_HOOK_FILE};
use crate::links::resolved;
use crate::{
    CREDENTIALS_FILE, Config, ConfigError, Environment, LogLevel, Logging, Problem, Severity,
    Source, Trust, TrustState,
};

/// Sections that only the user's own file may hold.
const USER_ONLY: [&[&str]; 3] = [&["providers"], &["dictation"], &["security", "projects"]];

struct Sources<'a> {
    settings: Layer<'a, SettingsFile>,
    credentials: Layer<'a, CredentialsFile>,
    user: Layer<'a, ConfigFile>,
    user_limits: Layer<'a, SecurityFile>,
    project: Layer<'a, ConfigFile>,
    project_limits: Layer<'a, SecurityFile>,
    connection_variables: Layer<'a, ConnectionVariables>,
    variables: Layer<'a, Variables>,
}

/// `unsaved` is a path and the text to take for it instead of the disk's.
pub(crate) fn resolve(
    environment: &Environment,
    project_root: &Path,
    unsaved: Option<(&Path, &str)>,
) -> Result<Config, ConfigError> {
    let home = environment.home()?;
    let project_root = resolved(project_root);
    let files = Documents { environment, home: &home, project_root: &project_root, unsaved };
    let (mut project, project_limits) =
        (files.of_project(CONFIG_FILE), files.of_project(SECURITY_FILE));
    for key in USER_ONLY {
        if project.remove(key) {
            project.report(Severity::Warning, key, layer::FORBIDDEN);
        }
    }

    let ledger = Ledger::default();
    let mut sources = Sources {
        settings: ledger.layer(files.of_user(SETTINGS_FILE), Author::User),
        credentials: ledger.layer(files.of_user(CREDENTIALS_FILE), Author::User),
        user: ledger.layer(files.of_user(CONFIG_FILE), Author::User),
        user_limits: ledger.layer(files.of_user(SECURITY_FILE), Author::User),
        project: ledger.layer(project, Author::Project { trusted: false }),
        project_limits: ledger.layer(project_limits, Author::Project { trusted: false }),
        connection_variables: ledger.variables(environment),
        variables: ledger.variables(environment),
    };
    let user_hooks = HookSource::of_user(&ledger, files.of_user(USER_HOOK_FILE), &project_root);
    let mut project_hooks =
        PROJECT_HOOK_FILES.map(|name| HookSource::of_project(&ledger, files.of_project(name)));
    let mut trust = trust(&sources, &project_hooks, &files);
    let author = Author::Project { trusted: trust.state == TrustState::Granted };
    (sources.project.author, sources.project_limits.author) = (author, author);
    project_hooks.iter_mut().for_each(|source| source.layer.author = author);

    let sessions_dir = environment.sessions_dir()?;
    let variables = &sources.variables;
    variables.show("HOME", &home, variables.values.home.is_some());
    variables.show("SESSIONS_DIR", &sessions_dir, variables.values.sessions_dir.is_some());
    let security = access::security(&sources, environment, &project_root);
    let (providers, keys) = connections::providers(&sources);
    let mcp_servers = mcp::servers(&sources, &home, &project_root);
    let agent = agent::defaults(&sources);
    let setup = agent::setup(&sources);
    let context = agent::context(&sources);
    let goal = agent::goal(&sources);
    let dictation = connections::dictation(&sources.user);
    let logging = logging(&sources, &home);

    let mut problems = sources.into_problems();
    let mut hooks = Vec::new();
    for source in [user_hooks].into_iter().chain(project_hooks) {
        hooks.extend(source.hooks());
        problems.extend(source.layer.into_problems());
    }
    problems.extend(misspelled_variables(environment));
    problems.extend(unread_settings(&project_root, &resolved(&home)));
    if problems.iter().any(|problem| problem.severity == Severity::Error) {
        return Err(ConfigError { problems });
    }
    trust.ask_for(ledger.requests.take());
    Ok(Config {
        environment: environment.clone(),
        user_home: environment.user_home().unwrap_or(&home).to_owned(),
        home,
        sessions_dir,
        project_root,
        security,
        providers,
        mcp_servers,
        agent,
        setup,
        context,
        goal,
        dictation,
        hooks,
        logging,
        trust,
        warnings: problems,
        settings: ledger.settings.take(),
        keys,
    })
}

pub(crate) fn check(environment: &Environment, path: &Path, text: &str) -> Option<Vec<Problem>> {
    let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
    let is_users = || environment.home().is_ok_and(|home| resolved(&home) == resolved(folder));
    let is_ours = [CONFIG_FILE, SECURITY_FILE].contains(&name)
        || PROJECT_HOOK_FILES.iter().any(|name| path.ends_with(name))
        || Config::may_be_in(path) && is_users();
    is_ours.then(|| {
        let result = resolve(environment, folder, Some((path, text)));
        let mut problems = result.map_or_else(|error| error.problems, |config| config.warnings);
        problems.retain(|problem| {
            matches!(&problem.source, Source::File { path: it, .. } if resolved(it) == resolved(path))
        });
        problems
    })
}

impl Sources<'_> {
    fn into_problems(self) -> Vec<Problem> {
        [
            self.settings.into_problems(),
            self.credentials.into_problems(),
            self.user.into_problems(),
            self.user_limits.into_problems(),
            self.project.into_problems(),
            self.project_limits.into_problems(),
            self.connection_variables.into_problems(),
            self.variables.into_problems(),
        ]
        .concat()
    }
}

/// Whether the user trusts the project's files, as they are now.
fn trust(sources: &Sources<'_>, hooks: &[HookSource<'_>; 2], files: &Documents<'_>) -> Trust {
    // A link in the project can lead anywhere, and can change while the files do not.
    let limits = &sources.project_limits;
    let allowed = &limits.values.security.allowed_directories;
    let folders = access::folders(limits, allowed, files.environment, files.project_root);
    let targets: Vec<_> = folders.iter().map(|folder| resolved(folder)).collect();
    Trust::look_up(
        files.home,
        files.project_root,
        &[
            &sources.project.document(),
            &limits.document(),
            &hooks[0].layer.document(),
            &hooks[1].layer.document(),
        ],
        &targets,
        &Vec::from_iter(hooks.iter().flat_map(|source| source.scripts.values())),
    )
}

fn logging(Sources { settings, variables, .. }: &Sources<'_>, home: &Path) -> Logging {
    let mut logging = Logging { dir: home.join("logs"), ..Logging::default() };
    settings.set("debugLogEnabled", &mut logging.http_bodies, settings.values.debug_log_enabled);
    variables.set("LOG_LEVEL", &mut LogLevel::default(), variables.values.log_level);
    logging
}

/// Other `DEEPCODE_*` variables may be the user's own, so only near misses are reported.
/// The Deep Code CLI keeps a project's rules here, and nobody may believe that they hold.
fn unread_settings(project_root: &Path, home: &Path) -> Option<Problem> {
    let path = project_root.join(".deepcode").join(SETTINGS_FILE);
    (path.parent() != Some(home) && path.is_file()).then(|| {
        let message = format!("not read, so its rules do not hold; move them to {CONFIG_FILE}");
        let problem = Problem::error(Source::File { path, line: 1 }, message);
        Problem { severity: Severity::Warning, ..problem }
    })
}

fn misspelled_variables(environment: &Environment) -> impl Iterator<Item = Problem> {
    environment.texts().filter_map(|(name, _)| {
        let written = name.strip_prefix(VARIABLE_PREFIX)?;
        let schemas = [ConnectionVariables::schema(), Variables::schema()];
        let known = schemas.into_iter().flat_map(|it| it["properties"].as_object()).flatten();
        let near = near_name(written, known.map(|(name, _)| name.as_str()))?;
        let message = format!("unknown variable, ignored; did you mean {VARIABLE_PREFIX}{near}?");
        let problem = Problem::error(Source::Variable(name.to_owned()), message);
        (near != written).then_some(Problem { severity: Severity::Warning, ..problem })
    })
}
