//! Turns the notices of one input into those of the merged scene.
//!
//! The sender's view shows the end of its edit, and not the moment of each notice. The other inputs
//! stand still meanwhile, so a notice is translated from them alone wherever that is possible.

use foldhash::HashSet;

use super::view::View;
use crate::{Array, Notice, Path, SceneView, Token, traverse};

struct Relay<'a> {
    merged: View<&'a dyn SceneView>,
    /// All inputs but the sender.
    others: View<&'a dyn SceneView>,
    sender: Option<usize>,
}

/// `sender` is the position among `views` of the input that sent `notices`, if that is known.
pub(super) fn translate(
    views: &[Box<dyn SceneView + '_>],
    sender: Option<usize>,
    notices: &[Notice],
) -> Vec<Notice> {
    let merged = Vec::from_iter(views.iter().map(|view| &**view as &dyn SceneView));
    let mut others = merged.clone();
    if let Some(sender) = sender {
        others.remove(sender);
    }
    let relay = Relay { merged: View(merged), others: View(others), sender };
    let mover = sender.filter(|_| relay.can_follow_moves(notices)).map(|it| relay.merged.0[it]);

    let mut all = Vec::new();
    for notice in notices {
        match (notice, mover) {
            (Notice::Added(prims), _) => {
                let retyped = prims.iter().map(|&(path, own)| (path, relay.kind(path, own)));
                all.push(Notice::Added(retyped.collect()));
            }
            (Notice::Dirtied { .. }, _) => all.push(notice.clone()),
            (Notice::Removed(paths), _) => replace(&relay.others, paths, &mut all),
            (Notice::Renamed(moves), Some(mover)) => {
                moves.iter().for_each(|&ends| relay.rename(mover, ends, &mut all));
            }
            (Notice::Renamed(moves), None) => {
                let ends = Vec::from_iter(moves.iter().flat_map(|&(from, to)| [from, to]));
                replace(&relay.merged, &ends, &mut all);
            }
        }
    }
    all
}

/// Says "these subtrees are gone", and then adds whatever `view` has there.
fn replace(view: &dyn SceneView, roots: &[Path], notices: &mut Vec<Notice>) {
    notices.push(Notice::Removed(roots.into()));
    notices.extend(Notice::subtrees_added(view, roots));
}

/// Whether any prim at or beneath `root` has a type.
fn defines(view: &dyn SceneView, root: Path) -> bool {
    traverse(view, root).any(|(_, prim)| prim.kind != Token::EMPTY)
}

impl Relay<'_> {
    /// The type of the prim to which the sender gives the type `own`.
    fn kind(&self, path: Path, own: Token) -> Token {
        let kind_in = |(input, view): (usize, &&dyn SceneView)| match Some(input) == self.sender {
            true => own,
            false => view.prim(path).map_or(Token::EMPTY, |prim| prim.kind),
        };
        let mut kinds = self.merged.0.iter().enumerate().map(kind_in);
        kinds.find(|&kind| kind != Token::EMPTY).unwrap_or(own)
    }

    fn is_shared(&self, (from, to): (Path, Path)) -> bool {
        self.others.prim(from).is_some() || self.others.prim(to).is_some()
    }

    /// Whether the sender still shows what it moved in each rename that another input has a part
    /// in: nothing is removed or moved later at either end, above it or beneath it.
    fn can_follow_moves(&self, notices: &[Notice]) -> bool {
        let mut ends = HashSet::default();
        let mut above_ends = HashSet::default();
        let disturbs = |path: Path, ends: &HashSet<Path>, above_ends: &HashSet<Path>| {
            above_ends.contains(&path) || path.ancestors().any(|it| ends.contains(&it))
        };
        for notice in notices {
            match notice {
                Notice::Removed(paths)
                    if paths.iter().any(|&it| disturbs(it, &ends, &above_ends)) =>
                {
                    return false;
                }
                Notice::Renamed(moves) => {
                    for &(from, to) in moves.iter() {
                        if disturbs(from, &ends, &above_ends) || disturbs(to, &ends, &above_ends) {
                            return false;
                        }
                        if self.is_shared((from, to)) {
                            ends.extend([from, to]);
                            above_ends.extend(from.ancestors().chain(to.ancestors()));
                        }
                    }
                }
                _ => {}
            }
        }
        true
    }

    fn rename(&self, mover: &dyn SceneView, (from, to): (Path, Path), all: &mut Vec<Notice>) {
        let renamed = Notice::Renamed([(from, to)].into());
        if !self.is_shared((from, to)) {
            return all.push(renamed);
        }
        // What observers made for the prims goes with the input that gives them their types.
        let stale = if defines(mover, to) && !defines(&self.others, to) {
            all.extend(self.others.prim(to).map(|_| Notice::Removed([to].into())));
            all.push(renamed);
            self.missing(self.others.subtree(from), from, to)
        } else {
            self.missing(mover.subtree(to), to, from)
        };
        all.extend((!stale.is_empty()).then_some(Notice::Removed(stale)));
        all.extend(Notice::subtrees_added(&self.merged, &[from, to]));
    }

    /// Those of `paths`, rebased from `old` to `new`, at which the merged scene has no prim.
    fn missing(&self, paths: Vec<Path>, old: Path, new: Path) -> Array<Path> {
        let rebased = paths.into_iter().filter_map(|path| path.rebased(old, new));
        rebased.filter(|&path| self.merged.prim(path).is_none()).collect()
    }
}
