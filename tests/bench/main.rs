//! Times the release binary beside other agents, and prints the result as a Markdown table.
//!
//! Run it through `scripts/bench`, which builds it and keeps the peers off the network. The
//! provider answers at once, so every figure is the agent's own cost. To add rows, add a topic.
#![expect(clippy::print_stdout, reason = "the table is this program's output")]

mod agents;
mod code_mode;
mod history;
mod relay;
mod sample;
mod sessions;
mod startup;
mod steps;
mod sub_agents;
mod table;
mod tree;
mod typing;
mod verdicts;

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use deepcode_tests::Project;

use crate::agents::{Agent, Codex, Deepcode, Opencode};
use crate::table::{Row, Table};

const TOPICS: &[fn(&Bench)] = &[
    startup::run,
    steps::run,
    history::run,
    relay::run,
    tree::run,
    typing::run,
    sessions::run,
    code_mode::run,
    sub_agents::run,
];

#[derive(Parser)]
struct Options {
    /// Measure only the rows whose names hold this, in any letter case
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// The deepcode binary to measure
    #[arg(long)]
    binary: PathBuf,
    /// Codex's native binary
    #[arg(long)]
    codex: Option<PathBuf>,
    /// opencode's native binary
    #[arg(long)]
    opencode: Option<PathBuf>,
    /// Where scratch projects go; Codex will not have its home in the temporary folder
    #[arg(long)]
    scratch: PathBuf,
}

struct Bench {
    filter: String,
    scratch: PathBuf,
    deepcode: Deepcode,
    peers: Vec<Box<dyn Agent>>,
    table: Table,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    fs::create_dir_all(&options.scratch)?;
    let mut peers = Vec::<Box<dyn Agent>>::new();
    peers.extend(options.codex.map(|binary| Box::new(Codex(binary)) as _));
    peers.extend(options.opencode.map(|binary| Box::new(Opencode(binary)) as _));
    let bench = Bench {
        filter: options.filter.to_lowercase(),
        scratch: options.scratch,
        deepcode: Deepcode::new(options.binary.canonicalize()?),
        table: Table::start(peers.iter().map(|peer| peer.label()).collect()),
        peers,
    };
    TOPICS.iter().for_each(|topic| topic(&bench));
    Ok(())
}

impl Bench {
    /// Fills in rows for every agent. `measure` gives one figure for each row.
    fn race<const N: usize>(&self, rows: [Row; N], measure: impl Fn(&dyn Agent) -> [f64; N]) {
        if self.wants(&rows) {
            let ours = [measure(&self.deepcode), measure(&self.deepcode.over_acp())];
            let theirs: Vec<_> = self.peers.iter().map(|peer| measure(peer.as_ref())).collect();
            self.print(rows, &ours, &theirs);
        }
    }

    /// Fills in rows that only deepcode has.
    fn solo<const N: usize>(&self, rows: [Row; N], measure: impl FnOnce(&Deepcode) -> [f64; N]) {
        if self.wants(&rows) {
            self.print(rows, &[measure(&self.deepcode)], &[]);
        }
    }

    fn wants(&self, rows: &[Row]) -> bool {
        rows.iter().any(|row| row.name.to_lowercase().contains(&self.filter))
    }

    fn print<const N: usize>(&self, rows: [Row; N], ours: &[[f64; N]], theirs: &[[f64; N]]) {
        for (index, row) in rows.iter().enumerate() {
            let column = |agents: &[[f64; N]]| Vec::from_iter(agents.iter().map(|it| it[index]));
            self.table.print(row, &column(ours), &column(theirs));
        }
    }

    /// A git repository with this many committed source files, and a home of its own.
    fn project(&self, files: usize) -> Project {
        let project = Project::under(&self.scratch);
        for number in 0..files {
            project.write(&sample::path(number), sample::source(number, sample::LINES));
        }
        project
            .shell("git init -q && git add . && git -c gc.auto=0 commit -q --allow-empty -m Start");
        project
    }
}
