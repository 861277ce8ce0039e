//! A child process that is spoken to line by line, within deadlines, and that ends when this one does.

use crate::log::LONGEST_LINE;
use rendez_runtime::budget::{Budget, Stop};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// While it waits, it looks at the budget and at the child so often.
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// So long may a child take to end once its input has, or to be gone once its output has.
const GRACE: Duration = Duration::from_millis(500);

/// It leads the child's process group, and kills all of that once its input ends. That happens however this process ends,
/// even by SIGKILL.
const GUARD: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

pub enum Failure {
    /// `None` if it has only closed its input or its output.
    Ended(Option<ExitStatus>),
    TimedOut,
    LineTooLong,
    Stop(Stop),
}

pub struct Process<'b> {
    budget: &'b Budget,
    guard: Child,
    child: Child,
    /// It is dropped to tell the child to end.
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl<'b> Process<'b> {
    pub fn start(command: &[OsString], budget: &'b Budget) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", GUARD]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut guard = guard.process_group(0).spawn()?;

        let mut child = Command::new(&command[0]);
        child.args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = child.process_group(guard.id() as i32).spawn().inspect_err(|_| drop(guard.wait()))?;

        let input = child.stdin.take().expect("it is piped");
        let output = child.stdout.take().expect("it is piped");
        rustix::io::ioctl_fionbio(&input, true)?;
        rustix::io::ioctl_fionbio(&output, true)?;
        Ok(Process { budget, guard, child, input: Some(input), output: BufReader::new(output) })
    }

    pub fn write(&mut self, mut bytes: &[u8], deadline: Instant) -> Result<(), Failure> {
        while !bytes.is_empty() {
            let input = self.input.as_mut().expect("it is open until the end");
            match input.write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if may_be_repeated(&error) => {
                    wait_for(&*input, PollFlags::OUT, &mut self.child, self.budget, deadline)?;
                }
                // What it wrote before it ended may say more, so that is read first.
                Err(_) => break,
            }
        }
        Ok(())
    }

    pub fn read_line(&mut self, deadline: Instant) -> Result<Vec<u8>, Failure> {
        let mut line = Vec::new();
        loop {
            let room = LONGEST_LINE - line.len();
            match self.output.by_ref().take(room as u64).read_until(b'\n', &mut line) {
                _ if line.len() == LONGEST_LINE => return Err(Failure::LineTooLong),
                Ok(_) if !line.is_empty() => return Ok(line),
                Err(error) if may_be_repeated(&error) => {
                    wait_for(self.output.get_ref(), PollFlags::IN, &mut self.child, self.budget, deadline)?;
                }
                _ => return Err(Failure::Ended(self.status_within_grace())),
            }
        }
    }

    fn status_within_grace(&mut self) -> Option<ExitStatus> {
        let end = Instant::now() + GRACE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < end {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.child.try_wait().ok()?
    }
}

fn may_be_repeated(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Returns once the pipe is ready, or is worth another try.
fn wait_for(
    pipe: impl AsFd,
    ready: PollFlags,
    child: &mut Child,
    budget: &Budget,
    deadline: Instant,
) -> Result<(), Failure> {
    budget.check().map_err(Failure::Stop)?;
    if Instant::now() > deadline {
        return Err(Failure::TimedOut);
    }
    let is_idle = |timeout: Timespec| poll(&mut [PollFd::new(&pipe, ready)], Some(&timeout)) == Ok(0);

    // A process that it has started may keep the pipe open after it has ended.
    if is_idle(GLANCE)
        && let Ok(Some(status)) = child.try_wait()
        && is_idle(Timespec::default())
    {
        return Err(Failure::Ended(Some(status)));
    }
    Ok(())
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        self.input = None;
        self.status_within_grace();

        // Waiting closes the guard's input. The child is killed by itself too, in case it has left the group.
        let _ = self.guard.wait();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
