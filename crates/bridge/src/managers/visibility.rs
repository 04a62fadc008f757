//! Visibility and purpose, which prims inherit.

use bevy_ecs::component::Component;
use primrow_scene::Token;
use primrow_scene::schema::{instancer, prim, types};

use crate::query::KeptQuery;
use crate::{Apply, DirtySet, Interest, Manager, Payload, Priority, Pull, Signature};

/// What a prim is there for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Every picture.
    #[default]
    Default,
    /// Final pictures.
    Render,
    /// Standing in for something heavier.
    Proxy,
    /// Helping an artist.
    Guide,
}

impl Purpose {
    /// The purpose that USD calls `name`.
    pub fn named(name: Token) -> Option<Self> {
        match name {
            prim::DEFAULT => Some(Self::Default),
            prim::RENDER => Some(Self::Render),
            prim::PROXY => Some(Self::Proxy),
            prim::GUIDE => Some(Self::Guide),
            _ => None,
        }
    }
}

/// The purposes that are drawn. By default: `Default` and `Render`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Purposes(u8);

impl Purposes {
    /// Whether `purpose` is one of them.
    pub fn contains(self, purpose: Purpose) -> bool {
        self.0 >> purpose as u8 & 1 == 1
    }
}

impl Default for Purposes {
    fn default() -> Self {
        [Purpose::Default, Purpose::Render].into_iter().collect()
    }
}

impl FromIterator<Purpose> for Purposes {
    fn from_iter<I: IntoIterator<Item = Purpose>>(purposes: I) -> Self {
        Self(purposes.into_iter().fold(0, |bits, purpose| bits | 1 << purpose as u8))
    }
}

/// What a prim itself says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Authored {
    pub(super) hidden: bool,
    pub(super) purpose: Option<Purpose>,
    pub(super) is_prototype: bool,
    pub(super) is_point_instancer: bool,
}

/// Whether a prim shows, with all that it inherits. Every prim has one.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Visibility {
    pub(super) own: Authored,
    hidden: bool,
    purpose: Purpose,
    in_prototype: bool,
    drawn: bool,
}

impl Visibility {
    /// Whether neither the prim nor any ancestor is invisible.
    pub fn is_visible(self) -> bool {
        !self.hidden
    }

    /// The nearest authored purpose.
    pub fn purpose(self) -> Purpose {
        self.purpose
    }

    /// Whether the prim shows only in the copies that instancers make of it.
    pub fn is_in_prototype(self) -> bool {
        self.in_prototype
    }

    /// Whether the prim shows in its own place: visible, of a chosen purpose, and in no prototype.
    pub fn is_drawn(self) -> bool {
        self.drawn
    }

    fn beneath(self, parent: Self, purposes: Purposes) -> Self {
        let own = self.own;
        let hidden = own.hidden || parent.hidden;
        let purpose = own.purpose.unwrap_or(parent.purpose);
        let in_prototype = own.is_prototype || parent.in_prototype || parent.own.is_point_instancer;
        let drawn = !hidden && !in_prototype && purposes.contains(purpose);
        Self { own, hidden, purpose, in_prototype, drawn }
    }
}

#[derive(Default)]
pub(crate) struct Visibilities {
    pub(crate) purposes: Purposes,
    seen: DirtySet,
    query: KeptQuery<&'static mut Visibility>,
}

impl Manager for Visibilities {
    type Row = Authored;

    fn interest(&self) -> Interest {
        let locators =
            [prim::VISIBILITY.locator(), prim::PURPOSE.into(), instancer::PROTOTYPE.into()];
        Interest::new(Priority::VISIBILITY, locators)
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Authored>) {
        for prim in pull.prims() {
            let name = prim.data.get(prim::PURPOSE);
            let purpose = name.and_then(Purpose::named);
            if let (Some(name), None) = (name, purpose) {
                pull.warn(
                    prim.path,
                    format_args!("the purpose {name:?} is unknown, and is ignored"),
                );
            }
            let authored = Authored {
                hidden: prim.data.get(prim::VISIBILITY) == Some(false),
                purpose,
                is_prototype: prim.data.get(instancer::PROTOTYPE) == Some(true),
                is_point_instancer: prim.kind == types::POINT_INSTANCER,
            };
            payload.push(prim.entity, authored);
        }
    }

    fn apply(&mut self, payload: Payload<Authored>, cx: &mut Apply<'_>) {
        let mut all = self.query.over(cx.world);
        for (&entity, &own) in payload.entities().iter().zip(payload.rows()) {
            if let Ok(mut visibility) = all.get_mut(entity) {
                visibility.own = own;
            }
        }
        cx.report(payload.entities(), Signature::VISIBILITY);
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        let tops = cx.prims.paths_of(cx.changed(Signature::VISIBILITY));
        if tops.is_empty() {
            return;
        }
        let mut all = self.query.over(cx.world);

        let (mut changed, mut shown, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
        let mut above = (None, Visibility::default());
        cx.prims.top_down(tops, &mut self.seen, |entity, parent| {
            if parent != above.0 {
                let visibility = parent.and_then(|parent| all.get(parent).ok());
                above = (parent, visibility.copied().unwrap_or_default());
            }
            let Ok(mut visibility) = all.get_mut(entity) else { return };
            let (old, new) = (*visibility, visibility.beneath(above.1, self.purposes));
            if old != new {
                *visibility = new;
                match (old.drawn, new.drawn) {
                    (false, true) => shown.push(entity),
                    (true, false) => hidden.push(entity),
                    _ => changed.push(entity),
                }
            }
        });
        cx.report(&shown, Signature::VISIBILITY | Signature::DRAWN);
        cx.report(&changed, Signature::VISIBILITY);
        cx.report(&hidden, Signature::VISIBILITY);
        cx.report_removed(&hidden, Signature::DRAWN);
    }
}
