//! Reads a file and all that it imports.

use crate::index::{Import, Index};
use crate::{Diagnostic, Diagnostics, Sources, did_you_mean, limits};
use bumpalo::Bump;
use rendez_runtime::budget::Budget;
use rendez_syntax::SyntaxError;
use rendez_syntax::ast::{self, Item, Name};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub trait FileSystem {
    /// At most [`limits::FILE_BYTES`] and one more, so that an endless file is refused too.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// The same for every path to one file.
    fn identify(&self, path: &Path) -> io::Result<PathBuf>;
}

/// Parses a file's text, given its offset among all sources.
pub type Parser<'p, 'a> = &'p mut dyn FnMut(&'a str, u32) -> Result<&'a [Item<'a>], Vec<SyntaxError>>;

fn unreadable(path: &Path, error: io::Error) -> String {
    format!("cannot read {}: {error}", path.display())
}

/// The text of a source file, or what to tell the user.
pub fn read_source(path: &Path, file: io::Result<impl Read>) -> Result<String, String> {
    let (name, mut bytes) = (path.display(), Vec::new());
    file.and_then(|file| file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, error))?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(format!("{name} is larger than the limit of {} MiB", limits::FILE_BYTES >> 20));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        format!("{name} is not UTF-8 text (line {line}); save it as UTF-8")
    })
}

#[derive(Clone, PartialEq, Eq)]
enum Origin {
    Library(String),
    Disk(PathBuf),
}

#[derive(Clone)]
pub(crate) struct File<'a> {
    origin: Origin,
    name: String,
    pub items: &'a [Item<'a>],
    /// All that it imports, directly or not.
    pub imports: Vec<usize>,
    pub direct_imports: Vec<Import>,
}

impl File<'_> {
    pub fn is_library(&self) -> bool {
        matches!(self.origin, Origin::Library(_))
    }
}

/// A file named on the command line, parsed with its imports. It is file 0.
#[derive(Clone)]
pub struct Specification<'a> {
    pub sources: Sources,
    /// Computing a constant may take long, so it is [abandoned](Budget::abandonable) once this has ended.
    pub budget: Arc<Budget>,
    pub(crate) arena: &'a Bump,
    pub(crate) files: Vec<File<'a>>,
    pub(crate) definitions: Vec<(Name<'a>, ast::Expr<'a>)>,
    /// The constants that are given a range, and so a run for each of its values. The first is slowest.
    pub(crate) swept: Vec<(Name<'a>, RangeInclusive<i64>)>,
    /// The positions of the declarations that some run has checked.
    pub(crate) checked: std::cell::RefCell<hashbrown::HashSet<u32>>,
    /// Set while checking for an editor.
    pub(crate) index: Option<std::rc::Rc<std::cell::RefCell<Index>>>,
}

struct Loader<'l, 'a> {
    specification: Specification<'a>,
    disk: &'l dyn FileSystem,
    parse: Parser<'l, 'a>,
    diagnostics: &'l mut Diagnostics,
    open: Vec<usize>,
}

impl<'a> Specification<'a> {
    /// If this reports an error, only `sources` is of use.
    pub fn load(arena: &'a Bump, path: &Path, disk: &dyn FileSystem, diagnostics: &mut Diagnostics) -> Self {
        Self::load_with(arena, path, disk, &mut |text, base| rendez_syntax::parse_file(arena, text, base), diagnostics)
    }

    /// For an editor, whose parser goes on in a broken file. It is called for each of the sources, in their order.
    pub fn load_with(
        arena: &'a Bump,
        path: &Path,
        disk: &dyn FileSystem,
        parse: Parser<'_, 'a>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let specification = Specification {
            sources: Sources::default(),
            budget: Arc::new(Budget::unlimited()),
            arena,
            files: Vec::new(),
            definitions: Vec::new(),
            swept: Vec::new(),
            checked: Default::default(),
            index: None,
        };
        let mut loader = Loader { specification, disk, parse, diagnostics, open: Vec::new() };
        if let Err(message) = loader.disk_file(path) {
            loader.diagnostics.push(Diagnostic::general(message));
        }
        loader.specification
    }

    /// Replaces a constant in every scenario that has it, as `-D name=expression` does. `1..5` gives it a run for each value.
    pub fn define(&mut self, name: &str, expression: &str, diagnostics: &mut Diagnostics) {
        let text = &*self.arena.alloc_str(&rendez_syntax::lexer::on_one_line(name));
        self.definitions.retain(|(earlier, _)| earlier.text != text);
        self.swept.retain(|(earlier, _)| earlier.text != text);

        let origin = format!("-D {name}");
        if let Some(range) = range_of_numbers(expression) {
            let start = self.sources.add(origin, expression.into());
            let span = ast::Span { start, end: start + expression.len() as u32 };
            if range.is_empty() {
                diagnostics.push(Diagnostic::error(span, "this range is empty; write the lower end first"));
            }
            self.swept.push((Name { text, span }, range));
        } else if let Some(value) = self.parse_expression(origin, expression, diagnostics) {
            self.definitions.push((Name { text, span: value.span }, value));
        }
    }

    pub(crate) fn parse_expression(
        &mut self,
        origin: String,
        text: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<ast::Expr<'a>> {
        let base = self.sources.add(origin, text.into());
        let parsed = rendez_syntax::parse_expression(self.arena, self.arena.alloc_str(text), base);
        parsed.map_err(|errors| errors.into_iter().for_each(|error| diagnostics.push(error.into()))).ok()
    }
}

fn range_of_numbers(text: &str) -> Option<RangeInclusive<i64>> {
    let (low, high) = text.split_once("..")?;
    Some(low.trim().parse().ok()?..=high.trim().parse().ok()?)
}

impl Loader<'_, '_> {
    fn disk_file(&mut self, path: &Path) -> Result<usize, String> {
        let name = path.display().to_string();
        let origin = Origin::Disk(self.disk.identify(path).map_err(|error| unreadable(path, error))?);
        if let Some(file) = self.loaded(&origin)? {
            return Ok(file);
        }
        let text = read_source(path, self.disk.read(path).map(io::Cursor::new))?;
        Ok(self.add(origin, name, text.strip_prefix('\u{feff}').unwrap_or(&text), path))
    }

    fn library_file(&mut self, name: &str) -> Result<usize, String> {
        let origin = Origin::Library(name.into());
        if let Some(file) = self.loaded(&origin)? {
            return Ok(file);
        }
        let module = rendez_stdlib::MODULES.iter().find(|module| module.0 == name);
        let (_, text) = module.ok_or_else(|| format!("the standard library has no `{name}`"))?;
        Ok(self.add(origin, format!("<stdlib>/{name}.rdz"), text, Path::new("")))
    }

    fn loaded(&self, origin: &Origin) -> Result<Option<usize>, String> {
        let files = &self.specification.files;
        let Some(file) = files.iter().position(|file| file.origin == *origin) else {
            let too_many = || format!("this imports more than the limit of {} files", limits::FILES);
            return if files.len() < limits::FILES { Ok(None) } else { Err(too_many()) };
        };
        let Some(from) = self.open.iter().position(|&open| open == file) else { return Ok(Some(file)) };
        let cycle: Vec<&str> = self.open[from..].iter().chain([&file]).map(|&file| files[file].name.as_str()).collect();
        Err(format!("import cycle: {}", cycle.join(" imports ")))
    }

    fn add(&mut self, origin: Origin, name: String, text: &str, path: &Path) -> usize {
        let (arena, file) = (self.specification.arena, self.specification.files.len());
        let base = self.specification.sources.add(name.clone(), text.into());
        let items = (self.parse)(arena.alloc_str(text), base).unwrap_or_else(|errors| {
            errors.into_iter().for_each(|error| self.diagnostics.push(error.into()));
            &[]
        });
        self.specification.files.push(File { origin, name, items, imports: Vec::new(), direct_imports: Vec::new() });
        self.open.push(file);
        let mut imports = std::collections::BTreeSet::<usize>::new();
        for item in items {
            let &Item::Import { target, library } = item else { continue };
            let relative = path.parent().unwrap_or(path).join(target.text);
            match if library { self.library_file(target.text) } else { self.disk_file(&relative) } {
                Ok(imported) => {
                    let files = [&[imported], &self.specification.files[imported].imports[..]].concat();
                    imports.extend(&files);
                    self.specification.files[file].direct_imports.push(Import { at: target.span, files });
                }
                Err(message) if library => {
                    let known: Vec<&str> = rendez_stdlib::MODULES.iter().map(|module| module.0).collect();
                    let error = Diagnostic::error(target.span, message)
                        .help(did_you_mean(target.text, known.iter().copied()))
                        .help(format!("it has: {}", known.join(", ")))
                        .help(format!("a file of your own is imported in quotes: import \"{}.rdz\";", target.text));
                    self.diagnostics.push(error);
                }
                Err(message) => self.diagnostics.push(Diagnostic::error(target.span, message)),
            }
        }
        self.open.pop();
        self.specification.files[file].imports = imports.into_iter().collect();
        file
    }
}
