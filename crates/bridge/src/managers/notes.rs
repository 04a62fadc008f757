//! Warnings that need no other manager: the source's own, and types that nothing handles.

use primrow_scene::Token;
use primrow_scene::schema::{prim, types};

use crate::{Apply, Interest, Manager, Payload, Priority, Pull};

#[derive(Default)]
pub(crate) struct Notes {
    supported: Vec<Token>,
}

impl Notes {
    pub(crate) fn support(&mut self, kinds: &[Token]) {
        self.supported.extend(kinds.iter().chain(types::STRUCTURAL));
    }
}

impl Manager for Notes {
    type Row = ();

    fn interest(&self) -> Interest {
        Interest::new(Priority::TRANSFORMS, [prim::WARNINGS]).without_world()
    }

    fn pull(&self, pull: &Pull<'_>, _: &mut Payload<()>) {
        for prim in pull.prims() {
            if !self.supported.is_empty() && !self.supported.contains(&prim.kind) {
                pull.warn(prim.path, format_args!("{} prims are not drawn", prim.kind));
            }
            for message in prim.data.get(prim::WARNINGS).iter().flat_map(|list| list.iter()) {
                pull.warn(prim.path, message);
            }
        }
    }

    fn apply(&mut self, _: Payload<()>, _: &mut Apply<'_>) {}
}
