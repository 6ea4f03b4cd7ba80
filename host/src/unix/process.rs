//! Runs programs so that none outlives its job, or gauntlet.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::{environment, files, git};

/// How long a program may take to tidy up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// How often captured output is measured.
const WATCH_EVERY: Duration = Duration::from_millis(50);

/// Reads "+ GROUP" and "- GROUP" until gauntlet's end of the pipe closes, then ends the groups that
/// are left. A signal handler could not do this: SIGKILL runs none.
const GUARDIAN: &str = r#"
while read -r sign id; do
    if [ "$sign" = + ]; then live="$live $id "; else live="${live%% $id *}${live#* $id }"; fi
done
[ -n "$live" ] || exit 0
for id in $live; do kill -s TERM -- "-$id"; done
sleep 1
for id in $live; do kill -s KILL -- "-$id"; done
"#;

/// How a program ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled,
    TimedOut,
}

/// A program's ending and all that it wrote.
pub struct Captured {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a program with no input, appending its output to `log` if there is one.
pub fn stream(
    command: &mut Command,
    log: Option<&File>,
    until: Option<Instant>,
) -> io::Result<Ending> {
    let output = || log.map_or(Ok(Stdio::null()), |log| log.try_clone().map(Stdio::from));
    command.stdin(Stdio::null()).stdout(output()?).stderr(output()?);
    supervise(command, until, None)
}

/// Runs a program on `input`. It fails if either output passes `limit` bytes.
///
/// Files stand in for pipes, so that nothing waits on a process that escaped with one end.
pub fn capture(
    command: &mut Command,
    input: &[u8],
    limit: u64,
    until: Option<Instant>,
) -> io::Result<Captured> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let overflows = || {
        [&stdout, &stderr].iter().any(|file| file.metadata().is_ok_and(|meta| meta.len() > limit))
    };
    let ending = supervise(command, until, Some(&overflows))?;
    let read = |mut file: &File| {
        file.rewind()?;
        files::read_open(file, limit).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot read its output: {error}"))
        })
    };
    Ok(Captured { ending, stdout: read(&stdout)?, stderr: read(&stderr)? })
}

type Overflows<'a> = Option<&'a (dyn Fn() -> bool + Sync)>;

fn supervise(
    command: &mut Command,
    until: Option<Instant>,
    overflows: Overflows,
) -> io::Result<Ending> {
    git::forget_location(command).env(environment::NESTED, "1");
    let mut guardian = guardian()?;
    enrol_on_start(command, guardian);
    let mut child = command.spawn()?;
    let group = Pid::from_child(&child);

    let stopped = thread::scope(|scope| {
        let (ended, on_end) = mpsc::channel::<()>();
        let watcher = (until.is_some() || overflows.is_some())
            .then(|| scope.spawn(move || watch(group, &on_end, until, overflows)));
        // Leaving the leader unreaped keeps its id from being reused before the group is killed.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(group), options));
        drop(ended);
        watcher.is_some_and(|watcher| watcher.join().unwrap_or(true))
    });
    let _ = rustix::process::kill_process_group(group, Signal::KILL);
    let _ = guardian.write_all(format!("- {}\n", child.id()).as_bytes());
    let code = child.wait()?.code();
    Ok(if stopped { Ending::TimedOut } else { code.map_or(Ending::Signalled, Ending::Exited) })
}

/// Waits for the program to end, and returns whether it had to be stopped.
fn watch(
    group: Pid,
    on_end: &mpsc::Receiver<()>,
    until: Option<Instant>,
    overflows: Overflows,
) -> bool {
    let outlasts = |wait| on_end.recv_timeout(wait) == Err(mpsc::RecvTimeoutError::Timeout);
    while until.is_none_or(|until| Instant::now() < until)
        && !overflows.is_some_and(|overflows| overflows())
    {
        if !outlasts(WATCH_EVERY) {
            return false;
        }
    }
    let _ = rustix::process::kill_process_group(group, Signal::TERM);
    if outlasts(GRACE) {
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
    }
    true
}

fn guardian() -> io::Result<&'static ChildStdin> {
    static PIPE: OnceLock<io::Result<ChildStdin>> = OnceLock::new();
    let start = || {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARDIAN]).current_dir("/").process_group(0);
        let mut child =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(child.stdin.take().expect("stdin is piped"))
    };
    PIPE.get_or_init(start)
        .as_ref()
        .map_err(|error| io::Error::other(format!("cannot start /bin/sh: {error}")))
}

/// Has the child leave the terminal, lead a group and tell the guardian, all before the program
/// starts. Told by the parent, the guardian would miss a child whose parent is killed in between.
#[expect(unsafe_code)]
fn enrol_on_start(command: &mut Command, guardian: &'static ChildStdin) {
    let pipe = guardian.as_raw_fd();
    let enrol = move || {
        let group = rustix::process::setsid()?;
        let mut line = io::Cursor::new([0; 16]);
        writeln!(line, "+ {}", group.as_raw_nonzero())?;
        // SAFETY: the pipe lives in a static, so it stays open.
        let pipe = unsafe { BorrowedFd::borrow_raw(pipe) };
        rustix::io::write(pipe, &line.get_ref()[..line.position() as usize])?;
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks, so it is sound between fork and exec.
    unsafe { command.pre_exec(enrol) };
}
