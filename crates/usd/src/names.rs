//! The names in USD's schemas that the scene's own schemas lack, interned once.

use std::sync::LazyLock;

use primrow_scene::Token;

macro_rules! names {
    ($($field:ident = $text:literal,)*) => {
        pub struct Names {
            $(pub $field: Token,)*
        }

        pub static NAMES: LazyLock<Names> = LazyLock::new(|| Names {
            $($field: Token::new($text),)*
        });
    };
}

names! {
    blend_shape = "BlendShape",
    apply_draw_mode = "model:applyDrawMode",
    card_visibility = "model:cardVisibility",
    display_color = "primvars:displayColor",
    draw_mode = "model:drawMode",
    dome_light_1 = "DomeLight_1",
    geom_subset = "GeomSubset",
    invisible = "invisible",
    points = "points",
    reset_xform_stack = "!resetXformStack!",
    shader = "Shader",
    skel_animation = "SkelAnimation",
    skel_binding_api = "SkelBindingAPI",
    velocities = "velocities",
    xform_op_order = "xformOpOrder",
}

/// Whether Pixar's USD takes it as the name of a prim.
pub fn is_identifier(name: &str) -> bool {
    let mut letters = name.chars();
    letters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && letters.all(unicode_ident::is_xid_continue)
}
