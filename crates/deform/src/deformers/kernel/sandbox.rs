//! Compiles a user's kernel so that it can reach its declared inputs and its output, and no more.
//!
//! The text is first validated with an interface that has no heap behind it, so it names nothing
//! else. It may declare no resource and redefine nothing built in, so it can't change what the real
//! interface does. That one clamps every index, the compiler clamps those of the kernel's own
//! arrays, and every loop draws on one budget.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{AddressSpace, Module, Span};
use primrow_gpu::Kernel;

use super::error::CompileError;
use super::interface::Interface;

/// The longest kernel, and its largest value. Both are far beyond what runs well.
const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_VALUE_BYTES: u32 = 4096;

/// The compiler recurses once for each operator of a statement, and for each `else` of a chain. So
/// both are limited, and it gets a stack that holds that many even in a debug build.
const MAX_OPERATORS: usize = 2048;
const MAX_ELSES: usize = 512;
const STACK_BYTES: usize = 256 << 20;

/// What is wrong with the text.
struct Fault {
    /// The byte at which it starts.
    at: usize,
    message: String,
}

impl Fault {
    fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }
}

pub(super) struct Compiled {
    pub kernel: Kernel,
    pub reads_time: bool,
}

/// Compiles on a thread of its own, for the stack and so that a panic of the compiler is an error.
pub(super) fn compile(
    file: &str,
    text: &str,
    interface: &Interface,
) -> Result<Compiled, CompileError> {
    std::thread::scope(|threads| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(threads, || compile_here(file, text, interface));
        let thread = thread.map_err(|cause| CompileError::NoThread { file: file.into(), cause })?;
        thread.join().unwrap_or_else(|_| Err(CompileError::CompilerPanicked { file: file.into() }))
    })
}

fn compile_here(file: &str, text: &str, interface: &Interface) -> Result<Compiled, CompileError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(CompileError::TooLong { file: file.into(), limit: MAX_TEXT_BYTES });
    }
    let code = without_comments(text.trim_start_matches('\u{feff}'));
    let report = |line: usize, message: &str| {
        let line = line.min(code.trim_end().lines().count()).max(1);
        let message = message.replace(char::is_control, " ");
        CompileError::Invalid { file: file.into(), line, message }
    };
    let line_of = |at: usize| 1 + code.bytes().take(at).filter(|&byte| byte == b'\n').count();
    check_words(&code)
        .and_then(|()| check_depth(&code))
        .and_then(|()| check_module(&code, interface))
        .map_err(|Fault { at, message }| report(line_of(at), &message))?;

    let whole = format!("{}\n{}", with_bounded_loops(&code), interface.real());
    let shader = primrow_shaders::compile(file, &whole)
        .map_err(|error| report(if error.file == file { error.line } else { 1 }, &error.message))?;
    Ok(Compiled {
        kernel: Kernel::new(&shader),
        reads_time: words(&code).any(|word| word.1 == "time_code"),
    })
}

/// The text with its comments blanked, and every line where it was.
fn without_comments(text: &str) -> String {
    let mut code = String::new();
    let mut depth = 0;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let (length, kept) = match rest.as_bytes() {
            [b'/', b'*', ..] => {
                depth += 1;
                (2, ' ')
            }
            [b'*', b'/', ..] if depth > 0 => {
                depth -= 1;
                (2, ' ')
            }
            [b'/', b'/', ..] if depth == 0 => (rest.find('\n').unwrap_or(rest.len()), ' '),
            _ => (first.len_utf8(), if depth == 0 || first == '\n' { first } else { ' ' }),
        };
        code.push(kept);
        rest = &rest[length..];
    }
    code
}

/// Each name, keyword and number, with its offset.
fn words(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = code
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    words.map(|word| (word.as_ptr().addr() - code.as_ptr().addr(), word))
}

fn check_words(code: &str) -> Result<(), Fault> {
    // With only ASCII left, `words` finds just what the compiler does.
    if let Some(at) = code.find(|c: char| !c.is_ascii() || c == '#') {
        return Err(Fault::new(
            at,
            "a kernel has no directives, and only ASCII outside its comments",
        ));
    }
    let mut before = "";
    for (at, word) in words(code) {
        let is_built_in = || naga::keywords::wgsl::BUILTIN_IDENTIFIERS.contains(&word);
        if ["fn", "alias", "struct"].contains(&before) && is_built_in() {
            return Err(Fault::new(at, format!("`{word}` is built in: choose another name")));
        }
        if word.starts_with("primrow_")
            || word.ends_with("Barrier")
            || ["override", "enable", "requires"].contains(&word)
        {
            return Err(Fault::new(at, format!("a kernel can't use `{word}`")));
        }
        before = word;
    }
    Ok(())
}

fn check_depth(code: &str) -> Result<(), Fault> {
    if let Some((at, _)) = words(code).filter(|word| word.1 == "else").nth(MAX_ELSES) {
        return Err(Fault::new(at, format!("a kernel has at most {MAX_ELSES} of `else`")));
    }
    let mut operators = 0;
    for (at, byte) in code.bytes().enumerate() {
        match byte {
            b';' | b'{' => operators = 0,
            b',' | b'_' | b')' => {}
            _ => operators += usize::from(byte.is_ascii_punctuation()),
        }
        if operators > MAX_OPERATORS {
            return Err(Fault::new(
                at,
                format!("a statement has more than {MAX_OPERATORS} operators: split it"),
            ));
        }
    }
    Ok(())
}

fn check_module(code: &str, interface: &Interface) -> Result<(), Fault> {
    let text = format!("{code}\n{}", interface.empty());
    let start = |span: Span| span.to_range().map_or(0, |range| range.start);
    let module = naga::front::wgsl::parse_str(&text).map_err(|error| {
        let mut starts = error.labels().map(|(span, _)| start(span));
        let labels = error.labels().map(|(_, label)| label).filter(|label| !label.is_empty());
        let parts: Vec<_> = [error.message()].into_iter().chain(labels).collect();
        Fault::new(starts.find(|&at| at < code.len()).unwrap_or(code.len()), parts.join("; "))
    })?;

    if let Some((global, _)) =
        module.global_variables.iter().find(|global| global.1.space != AddressSpace::Private)
    {
        let message =
            "a kernel can declare only `var<private>`: list what it reads among its inputs";
        return Err(Fault::new(start(module.global_variables.get_span(global)), message));
    }
    if let Some(entry) = module.entry_points.first() {
        let at = words(code).find(|word| word.1 == entry.name).map_or(0, |word| word.0);
        return Err(Fault::new(at, "a kernel has no entry point of its own: write `fn deform`"));
    }
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
    validator.validate(&module).map_err(|error| {
        let outermost: &dyn std::error::Error = error.as_inner();
        let causes = std::iter::successors(Some(outermost), |&cause| cause.source());
        let causes: Vec<_> = causes.map(ToString::to_string).collect();
        Fault::new(error.spans().last().map_or(0, |span| start(span.0)), causes.join(": "))
    })?;
    if let Some((large, _)) =
        module.types.iter().find(|ty| ty.1.inner.size(module.to_ctx()) > MAX_VALUE_BYTES)
    {
        return Err(Fault::new(
            start(module.types.get_span(large)),
            format!("a type is larger than {MAX_VALUE_BYTES} bytes"),
        ));
    }
    check_signature(&module, interface).map_err(|span| {
        Fault::new(
            start(span),
            format!("the kernel needs `fn deform(index: u32) -> {}`", interface.result()),
        )
    })
}

fn check_signature(module: &Module, interface: &Interface) -> Result<(), Span> {
    let named = |name: &str| {
        module.functions.iter().find(|function| function.1.name.as_deref() == Some(name))
    };
    let (handle, deform) = named("deform").ok_or(Span::UNDEFINED)?;
    let result = |function: &naga::Function| {
        function.result.as_ref().map(|result| &module.types[result.ty].inner)
    };
    let like = |name: &str| named(name).and_then(|function| result(function.1));
    let arguments: Vec<_> =
        deform.arguments.iter().map(|argument| Some(&module.types[argument.ty].inner)).collect();
    let expected = like(if interface.result() == "f32" { "time_code" } else { "in_points" });
    if arguments == [like("point_count")] && result(deform) == expected {
        Ok(())
    } else {
        Err(module.functions.get_span(handle))
    }
}

/// No brace can stand in a loop's header, so the next one opens its body.
fn with_bounded_loops(code: &str) -> String {
    let loops = words(code).filter(|word| ["loop", "for", "while"].contains(&word.1));
    let mut bounded = String::new();
    let mut done = 0;
    for body in loops.filter_map(|(at, _)| Some(at + code[at..].find('{')? + 1)) {
        bounded += &code[done..body];
        bounded += " if primrow_spend() { break; } ";
        done = body;
    }
    bounded + &code[done..]
}
