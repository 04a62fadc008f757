//! The layouts of `#record` structs, which Rust structs are checked against.

/// How a `#record` struct lies in the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The file that declares it, such as `gpu/scatter.wgsl`. Empty for a type of WGSL's own.
    pub file: &'static str,
    /// The struct's name.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: usize,
    /// Each field's name and byte offset.
    pub fields: &'static [(&'static str, usize)],
}

impl Layout {
    /// The record `name` that `file` declares.
    pub fn find(file: &str, name: &str) -> Option<&'static Self> {
        crate::LAYOUTS.iter().find(|layout| layout.file == file && layout.name == name)
    }
}

/// Asserts that a `#[repr(C)]` struct has the size, fields and offsets of a WGSL `#record`.
///
/// The record has the struct's name, unless a third argument gives another.
///
/// ```
/// #[repr(C)]
/// struct Scatter { table: u32, row_words: u32, indices: u32, rows: u32, words: u32 }
///
/// primrow_shaders::assert_layout!(
///     Scatter { table, row_words, indices, rows, words },
///     "gpu/scatter.wgsl"
/// );
/// ```
#[macro_export]
macro_rules! assert_layout {
    ($type:ident { $($field:ident),* $(,)? }, $file:expr) => {
        $crate::assert_layout!($type { $($field),* }, $file, stringify!($type))
    };
    ($type:ident { $($field:ident),* $(,)? }, $file:expr, $record:expr) => {{
        let layout = $crate::Layout::find($file, $record)
            .unwrap_or_else(|| panic!("{} declares no #record {}", $file, $record));
        let fields = [$((stringify!($field), ::core::mem::offset_of!($type, $field))),*];
        assert_eq!(&fields[..], layout.fields, "fields of {}", $record);
        assert_eq!(::core::mem::size_of::<$type>(), layout.size, "size of {}", $record);
    }};
}
