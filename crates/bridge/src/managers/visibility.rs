//! Visibility and purpose, which prims inherit.

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use primrow_scene::Token;
use primrow_scene::schema::{instancer, prim, types};

use crate::columns::Columns;
use crate::inherit::pass_down;
use crate::query::KeptQuery;
use crate::tasks::{TASK, share_out};
use crate::{Apply, Interest, Manager, Payload, Priority, Pull, Signature};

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

    /// Whether the prim shows only in the instances that instancers make of it.
    pub fn is_in_prototype(self) -> bool {
        self.in_prototype
    }

    /// Whether the prim shows in its own place: visible, of a chosen purpose, and in no prototype.
    pub fn is_drawn(self) -> bool {
        self.drawn
    }

    /// All that children go by: whether they are hidden, their purpose, and whether they are in a
    /// prototype.
    fn inherited(self) -> (bool, Purpose, bool) {
        (self.hidden, self.purpose, self.in_prototype || self.own.is_point_instancer)
    }

    fn beneath(own: Authored, parent: Self, purposes: Purposes) -> Self {
        let (hidden, purpose, in_prototype) = parent.inherited();
        let hidden = own.hidden || hidden;
        let purpose = own.purpose.unwrap_or(purpose);
        let in_prototype = own.is_prototype || in_prototype;
        let drawn = !hidden && !in_prototype && purposes.contains(purpose);
        Self { own, hidden, purpose, in_prototype, drawn }
    }
}

pub(crate) struct Row {
    /// What it inherits holds unless an ancestor changes in this batch too.
    visibility: Visibility,
    has_children: bool,
    is_retyped: bool,
}

/// A prim inherits as it is pulled. Only what lies beneath a prim that changed takes a walk.
#[derive(Default)]
pub(crate) struct Visibilities {
    purposes: Purposes,
    /// Whether the purposes changed, which may show or hide any prim.
    has_new_purposes: bool,
    /// The prims of this batch whose children have to follow.
    tops: Vec<Entity>,
    columns: Columns<Visibility>,
    query: KeptQuery<&'static Visibility>,
}

impl Visibilities {
    /// Have the root pulled next.
    pub(crate) fn set_purposes(&mut self, purposes: Purposes) {
        self.has_new_purposes |= purposes != self.purposes;
        self.purposes = purposes;
    }

    /// Gives or takes [`Signature::DRAWN`]. It waits for the walk, which may undo a prim's change.
    fn report_drawn(&mut self, cx: &mut Apply<'_>) {
        if cx.changes.reports(Signature::VISIBILITY).next().is_none() {
            return;
        }
        let all = self.query.over(cx.world);
        let lists = cx.changes.reports(Signature::VISIBILITY);
        let tasks: Vec<_> = lists.flat_map(|list| list.chunks(TASK)).collect();
        let rows = tasks.iter().map(|task| task.len()).sum();
        let groups = &*cx.groups;

        let flipped = share_out(tasks, rows, |entities| {
            let mut by_drawn = [Vec::new(), Vec::new()];
            for &entity in entities {
                let is_drawn = all.get(entity).is_ok_and(|visibility| visibility.drawn);
                if is_drawn != groups.signature(entity).contains(Signature::DRAWN) {
                    by_drawn[usize::from(is_drawn)].push(entity);
                }
            }
            by_drawn
        });
        cx.record_split(flipped, Signature::DRAWN);
    }
}

impl Manager for Visibilities {
    type Row = Row;

    fn interest(&self) -> Interest {
        let locators =
            [prim::VISIBILITY.locator(), prim::PURPOSE.into(), instancer::PROTOTYPE.into()];
        Interest::new(Priority::VISIBILITY, locators).without_world()
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Row>) {
        let mut above = (None, Visibility::default());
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
            let parent = prim.path.parent();
            if parent != above.0 {
                above = (parent, pull.component(parent));
            }
            let row = Row {
                visibility: Visibility::beneath(authored, above.1, self.purposes),
                has_children: pull.tree.has_children(prim.path),
                is_retyped: prim.is_retyped,
            };
            payload.push(prim.entity, row);
        }
    }

    fn apply(&mut self, payload: Payload<Row>, cx: &mut Apply<'_>) {
        self.apply_all(vec![payload], cx);
    }

    fn apply_all(&mut self, payloads: Vec<Payload<Row>>, cx: &mut Apply<'_>) {
        let write = |entity, row: Row, own: &mut Visibility, tops: &mut Vec<Entity>| {
            let differs = own.inherited() != row.visibility.inherited();
            if row.has_children && (differs || row.is_retyped || self.has_new_purposes) {
                tops.push(entity);
            }
            *own = row.visibility;
            true
        };
        let bits = Signature::VISIBILITY;
        let tops =
            cx.report_beside(payloads, bits, |world, rows| self.columns.write(world, rows, write));
        self.tops.extend(tops.into_iter().flatten());
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        let tops = std::mem::take(&mut self.tops);
        let walks_all = !tops.is_empty() && std::mem::take(&mut self.has_new_purposes);
        pass_down(&mut self.columns, tops, Signature::VISIBILITY, cx, |own, parent| {
            let new = Visibility::beneath(own.own, *parent, self.purposes);
            std::mem::replace(own, new) != new || walks_all
        });
        self.report_drawn(cx);
    }
}
