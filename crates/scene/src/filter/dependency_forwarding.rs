//! Notices that follow declared dependencies.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::schema::dependency::{AFFECTED_LOCATOR, DEPENDENCIES, SOURCE_LOCATOR, SOURCE_PATH};
use crate::{
    Array, Container, Field, Locator, Notice, Observer, Observers, Path, PathTree, SceneIndex,
    SceneView, Token,
};

/// A scene that also dirties whatever [depends](crate::schema::dependency) on a change, through
/// any number of steps. Cycles are harmless.
pub struct DependencyForwarding {
    input: Arc<dyn SceneIndex>,
    graph: Mutex<Graph>,
    observers: Observers,
}

impl DependencyForwarding {
    /// Reads the dependencies in `input`, and keeps up with them.
    pub fn new(input: Arc<dyn SceneIndex>) -> Arc<Self> {
        let graph = Mutex::new(Graph(PathTree::new(Node::default())));
        let filter = Arc::new(Self { input, graph, observers: Observers::default() });
        filter.input.observers().add(&filter);

        let mut graph = filter.graph.lock();
        let view = filter.input.view();
        view.subtree(Path::ROOT).into_iter().for_each(|path| graph.read(&*view, path));
        drop((view, graph));
        filter
    }
}

impl SceneIndex for DependencyForwarding {
    fn view(&self) -> Box<dyn SceneView + '_> {
        self.input.view()
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

impl Observer for DependencyForwarding {
    fn notify(&self, notices: &[Notice]) {
        let mut graph = self.graph.lock();
        let view = self.input.view();
        let mut changes = Vec::new();
        notices.iter().for_each(|notice| graph.follow(&*view, notice, &mut changes));
        drop(view);
        self.observers.notify(&[notices, &graph.consequences(changes)].concat());
    }
}

struct Edge {
    source: Locator,
    dependent: Path,
    affected: Locator,
}

#[derive(Default)]
struct Node {
    sources: Vec<Path>,
    dependents: Vec<Edge>,
}

/// Holds the paths at either end of a dependency, whether or not a prim stands there.
struct Graph(PathTree<Node>);

impl Graph {
    /// Keeps the edges current, and lists what `notice` changed.
    fn follow(
        &mut self,
        view: &dyn SceneView,
        notice: &Notice,
        changes: &mut Vec<(Path, Locator)>,
    ) {
        let replaced: Vec<Path> = match notice {
            Notice::Dirtied { paths, locators } => {
                for &path in paths.iter() {
                    if locators.intersects(DEPENDENCIES) {
                        self.read(view, path);
                    }
                    changes.extend(locators.iter().map(|locator| (path, locator)));
                }
                return;
            }
            Notice::Added(prims) => prims.iter().map(|entry| entry.0).collect(),
            Notice::Removed(roots) => roots.iter().flat_map(|&root| self.0.subtree(root)).collect(),
            Notice::Renamed(moves) => {
                let ends = |&(from, to)| self.0.subtree(from).chain(view.subtree(to));
                moves.iter().flat_map(ends).collect()
            }
        };
        for path in replaced {
            self.read(view, path);
            changes.push((path, Locator::ALL));
        }
    }

    fn read(&mut self, view: &dyn SceneView, dependent: Path) {
        let old = self.0.get_mut(dependent).map(|node| std::mem::take(&mut node.sources));
        for source in old.into_iter().flatten() {
            self.node(source).dependents.retain(|edge| edge.dependent != dependent);
        }

        let declared = view.prim(dependent).and_then(|prim| prim.data.get(DEPENDENCIES));
        for entry in declared.iter().flatten() {
            let Some(path) = entry.get(SOURCE_PATH) else { continue };
            let source = locator(entry, SOURCE_LOCATOR);
            let affected = locator(entry, AFFECTED_LOCATOR);
            self.node(path).dependents.push(Edge { source, dependent, affected });
            self.node(dependent).sources.push(path);
        }
    }

    fn node(&mut self, path: Path) -> &mut Node {
        if self.0.get(path).is_none() {
            self.0.insert(path, Node::default(), |_| Node::default());
        }
        self.0.get_mut(path).expect("it was just inserted")
    }

    /// One notice for each locator that `changes` affect.
    fn consequences(&self, mut changes: Vec<(Path, Locator)>) -> Vec<Notice> {
        let mut seen = HashSet::default();
        let mut places = HashMap::default();
        let mut dirtied: Vec<(Locator, Vec<Path>)> = Vec::new();
        while let Some((path, changed)) = changes.pop() {
            for edge in self.0.get(path).into_iter().flat_map(|node| &node.dependents) {
                if edge.source.intersects(changed) && seen.insert((edge.dependent, edge.affected)) {
                    changes.push((edge.dependent, edge.affected));
                    let place = *places.entry(edge.affected).or_insert_with(|| {
                        dirtied.push((edge.affected, Vec::new()));
                        dirtied.len() - 1
                    });
                    dirtied[place].1.push(edge.dependent);
                }
            }
        }
        let notice = |(locator, paths): (Locator, Vec<Path>)| Notice::Dirtied {
            paths: paths.into(),
            locators: [locator].into(),
        };
        dirtied.into_iter().map(notice).collect()
    }
}

fn locator(entry: &Container, field: Field<Array<Token>>) -> Locator {
    Locator::from_names(&entry.get(field).unwrap_or_default())
}
