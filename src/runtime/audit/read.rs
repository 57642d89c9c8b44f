//! Reads audit logs a line at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{AuditError, CURRENT, Record, current, rotated, rotation_number};
use crate::runtime::StateFolder;
use crate::sys::disk::file_id;

/// Far above the largest record.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// Sorts files, and the `.jsonl` files below folders, into chains: the files of one log, the oldest first.
pub(crate) fn chains(paths: &[PathBuf]) -> io::Result<Vec<Vec<PathBuf>>> {
    let mut chains = BTreeMap::<PathBuf, BTreeMap<u64, PathBuf>>::new();
    for path in paths {
        for file in files_in(path)? {
            let number = rotation_number(&file);
            let log = if number.is_some() { file.with_file_name(CURRENT) } else { file.clone() };
            chains.entry(std::path::absolute(log)?).or_default().insert(number.unwrap_or(u64::MAX), file);
        }
    }
    Ok(chains.into_values().map(|files| files.into_values().collect()).collect())
}

/// The one chain of a state folder. A folder that is not there yet has an empty log.
pub(crate) fn own_chain(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let older = match rotated(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        older => older.map_err(named(folder))?,
    };
    Ok(older.into_iter().map(|(_, file)| file).chain(Some(current(folder)).filter(|file| file.exists())).collect())
}

/// Links to folders are not followed, since they may lead in a circle.
fn files_in(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.metadata().map_err(named(path))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut files, mut folders) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().map_err(named(&folder))? {
            let entry = entry.map_err(named(&folder))?;
            if entry.file_type().map_err(named(&folder))?.is_dir() {
                folders.push(entry.path());
            } else if entry.path().extension().is_some_and(|extension| extension == "jsonl") {
                files.push(entry.path());
            }
        }
    }
    Ok(files)
}

fn named(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Several logs as one, by time. Each log keeps its own order, which is that of its decisions.
pub(crate) struct Merged {
    readers: Vec<Reader>,
    next: Vec<Option<Record>>,
    order: BinaryHeap<Reverse<(Option<Timestamp>, usize)>>,
    /// The readers whose next record has not been read yet.
    behind: Vec<usize>,
    pub bytes_read: u64,
}

impl Merged {
    pub fn new(chains: Vec<Vec<PathBuf>>) -> Self {
        let (next, behind) = (vec![None; chains.len()], (0..chains.len()).collect());
        Self {
            readers: chains.into_iter().map(Reader::new).collect(),
            next,
            order: BinaryHeap::new(),
            behind,
            bytes_read: 0,
        }
    }

    /// The next record, or why a line is none.
    pub fn next_record(&mut self) -> io::Result<Option<Result<Record, AuditError>>> {
        while let Some(place) = self.behind.pop() {
            let Some((reader, next)) = self.readers.get_mut(place).zip(self.next.get_mut(place)) else { continue };
            let Some(line) = reader.next_line(false)? else { continue };
            self.bytes_read += line.bytes.len() as u64 + 1;
            match line.record() {
                Ok(record) => self.order.push(Reverse((next.insert(record).timestamp(), place))),
                Err(why) => {
                    self.behind.push(place);
                    return Ok(Some(Err(why)));
                }
            }
        }
        let Some(Reverse((_, place))) = self.order.pop() else { return Ok(None) };
        self.behind.push(place);
        Ok(self.next.get_mut(place).and_then(Option::take).map(Ok))
    }
}

/// The record with this id.
pub(crate) fn find(state: &StateFolder, id: &str) -> Result<Record, AuditError> {
    let id = id.trim();
    let mut reader = Reader::of_state(state.path()).map_err(AuditError::Read)?;
    while let Some(line) = reader.next_line(false).map_err(AuditError::Read)? {
        if memchr::memmem::find(line.bytes, id.as_bytes()).is_some()
            && let Some(record) = line.record().ok().filter(|record| record.id == id)
        {
            return Ok(record);
        }
    }
    Err(AuditError::NoSuchId { id: id.to_owned(), folder: state.path().to_owned() })
}

pub(crate) struct Line<'a> {
    /// Without its end. Cut short if it is too long to be a record.
    pub bytes: &'a [u8],
    file: &'a Path,
    number: u64,
}

impl Line<'_> {
    pub fn record(&self) -> Result<Record, AuditError> {
        Record::parse(self.bytes).map_err(|cause| AuditError::Line {
            file: self.file.to_owned(),
            number: self.number,
            cause,
        })
    }
}

/// Reads a chain of files.
#[derive(Default)]
pub(crate) struct Reader {
    waiting: VecDeque<PathBuf>,
    input: Option<BufReader<File>>,
    file: PathBuf,
    number: u64,
    line: Vec<u8>,
    /// Whether `line` has been handed out.
    is_used: bool,
}

impl Reader {
    pub fn new(files: Vec<PathBuf>) -> Self {
        Self { waiting: files.into(), ..Self::default() }
    }

    pub fn of_state(folder: &Path) -> io::Result<Self> {
        own_chain(folder).map(Self::new)
    }

    /// Skips blank lines. With `may_grow`, a last line without its end is held back.
    pub fn next_line(&mut self, may_grow: bool) -> io::Result<Option<Line<'_>>> {
        loop {
            if std::mem::take(&mut self.is_used) {
                self.line.clear();
            }
            let is_whole = self.read_on()?;
            if !is_whole && self.waiting.is_empty() && (may_grow || self.line.is_empty()) {
                return Ok(None);
            }
            if !is_whole && self.line.is_empty() {
                self.open_next()?;
                continue;
            }
            self.number += 1;
            self.is_used = true;
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some(Line { bytes: self.line.trim_ascii(), file: &self.file, number: self.number }));
            }
        }
    }

    /// After the last line: queues the files that the folder's log has gone on to since.
    pub fn look_for_more(&mut self, folder: &Path) -> io::Result<()> {
        let inode = |path: &Path| path.metadata().ok().map(|it| file_id(&it));
        let open = self.input.as_ref().map(|input| input.get_ref().metadata()).transpose()?.map(|it| file_id(&it));
        if open.is_none() || open != inode(&current(folder)) {
            self.waiting = Self::of_state(folder)?.waiting;
            let read = self.waiting.iter().position(|file| inode(file) == open).map_or(0, |place| place + 1);
            self.waiting.drain(..read);
        }
        Ok(())
    }

    /// Whether the line has reached its end.
    fn read_on(&mut self) -> io::Result<bool> {
        let Some(input) = &mut self.input else { return Ok(false) };
        let room = MAX_LINE_BYTES.saturating_sub(self.line.len() as u64);
        input.take(room).read_until(b'\n', &mut self.line)?;
        let is_too_long = self.line.len() as u64 >= MAX_LINE_BYTES && !self.line.ends_with(b"\n");
        if is_too_long {
            input.skip_until(b'\n')?;
        }
        Ok(is_too_long || self.line.ends_with(b"\n"))
    }

    fn open_next(&mut self) -> io::Result<()> {
        self.file = self.waiting.pop_front().unwrap_or_default();
        self.input = Some(BufReader::new(File::open(&self.file).map_err(named(&self.file))?));
        self.number = 0;
        Ok(())
    }
}
