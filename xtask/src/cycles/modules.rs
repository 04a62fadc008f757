//! The modules of a crate, and the paths that each one names.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path. A module's path starts beneath the crate's root.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// Every path that it names, as written.
    pub paths: Vec<Segments>,
    /// The path that each `use` gives a name to.
    pub imports: BTreeMap<String, Segments>,
}

#[derive(Default)]
pub struct Modules(pub BTreeMap<Segments, Module>);

impl Modules {
    /// Reads a crate from its `lib.rs` or `main.rs`. Modules called `tests` are left out.
    pub fn read(root: &Path) -> io::Result<Self> {
        let mut modules = Self::default();
        modules.read_file(root, root.parent().unwrap_or(root), &[])?;
        Ok(modules)
    }

    fn read_file(&mut self, file: &Path, folder: &Path, name: &[String]) -> io::Result<()> {
        let failure = |cause| io::Error::other(format!("{}: {cause}", file.display()));
        let text = fs::read_to_string(file).map_err(|cause| failure(cause.to_string()))?;
        let tokens = text.parse().map_err(|cause| failure(format!("{cause}")))?;
        self.scan(tokens, folder, name)
    }

    /// Tokens serve better than a syntax tree here, since macros name paths too.
    pub fn scan(&mut self, tokens: TokenStream, folder: &Path, name: &[String]) -> io::Result<()> {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        self.0.entry(name.to_vec()).or_default();
        while !rest.is_empty() {
            let module = self.0.entry(name.to_vec()).or_default();
            rest = match rest {
                [TokenTree::Ident(word), child, body, rest @ ..] if word == "mod" => {
                    self.read_child(child.to_string(), body, folder, name)?;
                    rest
                }
                [TokenTree::Ident(word), TokenTree::Group(_), rest @ ..] if word == "pub" => rest,
                [TokenTree::Ident(word), rest @ ..] if word == "use" => module.add(&[], rest, true),
                [TokenTree::Ident(_), ..] if after_colons(&rest[1..]).is_some() => {
                    module.add(&[], rest, false)
                }
                [TokenTree::Group(group), rest @ ..] => {
                    self.scan(group.stream(), folder, name)?;
                    rest
                }
                _ => &rest[1..],
            };
        }
        Ok(())
    }

    fn read_child(
        &mut self,
        child: String,
        body: &TokenTree,
        folder: &Path,
        parent: &[String],
    ) -> io::Result<()> {
        if child == "tests" {
            return Ok(());
        }
        let folder = folder.join(&child);
        let name = [parent, &[child]].concat();
        match body {
            TokenTree::Group(inline) => self.scan(inline.stream(), &folder, &name),
            _ if folder.join("mod.rs").exists() => {
                self.read_file(&folder.join("mod.rs"), &folder, &name)
            }
            _ => self.read_file(&folder.with_extension("rs"), &folder, &name),
        }
    }

    /// The module that defines what `path` names in `module`, past any re-export. It is `module`
    /// itself for the paths of other crates.
    pub fn definer(&self, module: &[String], path: &[String]) -> Segments {
        let Some((first, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, std::slice::from_ref(first)].concat();
        let import = self.0.get(module).and_then(|module| module.imports.get(first));
        match (first.as_str(), import) {
            ("crate", _) => self.definer(&[], rest),
            ("self", _) => self.definer(module, rest),
            ("super", _) => self.definer(&module[..module.len().saturating_sub(1)], rest),
            _ if self.0.contains_key(&child) => self.definer(&child, rest),
            (_, Some(import)) if import[0] != *first => {
                self.definer(module, &[import, rest].concat())
            }
            _ => module.to_vec(),
        }
    }
}

impl Module {
    /// Takes one path, or one tree of them, from the start of `tokens`, and returns what follows.
    fn add<'a>(
        &mut self,
        prefix: &[String],
        tokens: &'a [TokenTree],
        is_import: bool,
    ) -> &'a [TokenTree] {
        let mut path = prefix.to_vec();
        let mut rest = tokens;
        loop {
            match rest {
                [TokenTree::Ident(segment), after @ ..] => {
                    path.extend(
                        (segment != "self" || path.is_empty()).then(|| segment.to_string()),
                    );
                    rest = after;
                }
                [TokenTree::Group(list), after @ ..] if list.delimiter() == Delimiter::Brace => {
                    for branch in Vec::from_iter(list.stream()).split(|it| is_mark(it, ',')) {
                        if !branch.is_empty() {
                            self.add(&path, branch, is_import);
                        }
                    }
                    return after;
                }
                _ => break,
            }
            let Some(after) = after_colons(rest) else { break };
            rest = after;
        }
        let name = match rest {
            [TokenTree::Ident(word), alias, ..] if word == "as" => Some(alias.to_string()),
            _ => path.last().cloned(),
        };
        self.imports.extend(name.filter(|_| is_import).map(|name| (name, path.clone())));
        self.paths.push(path);
        rest
    }
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [first, second, rest @ ..] if is_mark(first, ':') && is_mark(second, ':') => Some(rest),
        _ => None,
    }
}
