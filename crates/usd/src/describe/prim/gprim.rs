//! Meshes, curves, points and implicit shapes.

use primrow_scene::schema::{curves, mesh, nurbs, prim, primvars, shape, types};
use primrow_scene::{Array, Container, Locator, Path, Token};

use super::Describer;
use crate::compose::PrimView;
use crate::describe::binding::Bindings;
use crate::describe::place::{Placed, Role};
use crate::describe::sharing::{Entries, LentEntries};
use crate::names::NAMES;

const TOPOLOGY: [Locator; 13] = [
    mesh::FACE_VERTEX_COUNTS.locator(),
    mesh::FACE_VERTEX_INDICES.locator(),
    mesh::HOLE_INDICES.locator(),
    mesh::ORIENTATION.locator(),
    mesh::SUBDIVISION_SCHEME.locator(),
    mesh::INTERPOLATE_BOUNDARY.locator(),
    mesh::FACE_VARYING_LINEAR_INTERPOLATION.locator(),
    mesh::TRIANGLE_SUBDIVISION_RULE.locator(),
    mesh::CREASE_INDICES.locator(),
    mesh::CREASE_LENGTHS.locator(),
    mesh::CREASE_SHARPNESSES.locator(),
    mesh::CORNER_INDICES.locator(),
    mesh::CORNER_SHARPNESSES.locator(),
];

const CURVES: [Locator; 4] = [
    curves::CURVE_VERTEX_COUNTS.locator(),
    curves::TYPE.locator(),
    curves::BASIS.locator(),
    curves::WRAP.locator(),
];

const HERMITE: [Locator; 2] = [curves::CURVE_VERTEX_COUNTS.locator(), curves::TANGENTS.locator()];

const NURBS: [Locator; 14] = [
    nurbs::POINT_WEIGHTS.locator(),
    nurbs::CURVE_VERTEX_COUNTS.locator(),
    nurbs::ORDER.locator(),
    nurbs::KNOTS.locator(),
    nurbs::RANGES.locator(),
    nurbs::U_VERTEX_COUNT.locator(),
    nurbs::V_VERTEX_COUNT.locator(),
    nurbs::U_ORDER.locator(),
    nurbs::V_ORDER.locator(),
    nurbs::U_KNOTS.locator(),
    nurbs::V_KNOTS.locator(),
    nurbs::U_RANGE.locator(),
    nurbs::V_RANGE.locator(),
    nurbs::ORIENTATION.locator(),
];

const MEASURES: [Locator; 8] = [
    shape::SIZE.locator(),
    shape::RADIUS.locator(),
    shape::RADIUS_TOP.locator(),
    shape::RADIUS_BOTTOM.locator(),
    shape::HEIGHT.locator(),
    shape::WIDTH.locator(),
    shape::LENGTH.locator(),
    shape::AXIS.locator(),
];

impl<'a> Describer<'a> {
    /// All references to an asset share the data of its gprims, but for their materials' paths.
    pub fn gprim(&mut self, placed: &Placed, view: &PrimView<'a>) -> Container {
        let own = placed.scope.bindings.with(self.cx, view);
        self.findings.reads.extend(own.iter().flat_map(|own| own.collected_by(placed.path)));
        let bindings = own.as_ref().unwrap_or(&placed.scope.bindings);
        let material = self.bound_material(bindings, placed.path);

        let read = |this: &mut Self, material: Option<Path>| {
            this.data(placed, view, |this, entries| {
                entries.extend(material.map(|it| (prim::MATERIAL_BINDING.name(), it.into())));
                this.geometry(placed, view, bindings, entries);
            })
        };
        if !may_share(placed) {
            return read(self, material);
        }
        let inherited = &placed.scope.primvars;
        let shared = self.sharing.gprim(&placed.prim, inherited).unwrap_or_else(|| {
            self.is_particular = false;
            let data = read(self, None);
            if !self.is_particular {
                self.sharing.keep_gprim(&placed.prim, inherited, &data);
            }
            data
        });
        match material {
            Some(material) => shared.with(prim::MATERIAL_BINDING, material),
            None => shared,
        }
    }

    /// The primvars, the skin, and the topology or measures.
    fn geometry(
        &mut self,
        placed: &Placed,
        view: &PrimView<'a>,
        bindings: &Bindings,
        entries: &mut Entries,
    ) {
        self.copy(view, prim::DOUBLE_SIDED.name(), entries);
        self.check_color_space(view, NAMES.display_color);

        let mut all = self.primvars(view, &placed.scope.primvars);
        self.point_attributes(view, &mut all);
        self.skinning(placed, view, &mut all, entries);
        entries.push((primvars::PRIMVARS.name(), self.sharing.container(&mut all).into()));

        match view.prim.kind {
            types::MESH => self.mesh(placed, view, bindings, entries),
            types::BASIS_CURVES => self.group(view, &CURVES, entries),
            curves::HERMITE_CURVES => self.group(view, &HERMITE, entries),
            nurbs::NURBS_CURVES | nurbs::NURBS_PATCH => {
                if view.uniform::<Array<i32>>("trimCurve:counts").is_some_and(|all| !all.is_empty())
                {
                    self.warn("its trim curves are not read, so the whole patch is drawn");
                }
                self.group(view, &NURBS, entries);
            }
            types::CUBE
            | types::SPHERE
            | types::CYLINDER
            | types::CONE
            | types::CAPSULE
            | types::CYLINDER_1
            | types::CAPSULE_1
            | types::PLANE => {
                self.group(view, &MEASURES, entries);
            }
            _ => {}
        }
    }

    fn mesh(
        &mut self,
        placed: &Placed,
        view: &PrimView<'a>,
        bindings: &Bindings,
        entries: &mut Entries,
    ) {
        let mut topology = LentEntries::new();
        self.lend_fields(view, &TOPOLOGY, &mut topology);

        let subsets = self
            .cx
            .composition
            .body(&placed.prim)
            .children
            .iter()
            .filter(|c| c.kind == NAMES.geom_subset && c.is_defined && c.is_active);
        let subsets: Vec<Container> = subsets
            .filter_map(|subset| self.subset(view.path.child(subset.path.name()), bindings))
            .collect();
        if !subsets.is_empty() {
            topology.push((mesh::SUBSETS.name(), subsets.into()));
        }
        entries.push((mesh::MESH.name(), self.sharing.container(&mut topology).into()));
    }

    /// A set of faces, if it has a material other than its mesh's.
    fn subset(&mut self, path: Path, outer: &Bindings) -> Option<Container> {
        let placed = self.find(path)?;
        let view = self.view(placed);
        if view.uniform::<Token>("elementType").is_some_and(|kind| kind.as_str() != "face") {
            return None;
        }
        let own = outer.with(self.cx, &view);
        let material = self.bound_material(own.as_ref().unwrap_or(outer), path)?;
        let indices = self.source(&view, mesh::SUBSET_INDICES.name())?;
        let subset = [
            (mesh::SUBSET_INDICES.name(), indices),
            (mesh::SUBSET_MATERIAL.name(), material.into()),
        ];
        (Some(material) != outer.material(path.parent()?)).then(|| subset.into_iter().collect())
    }

    #[inline]
    fn bound_material(&mut self, bindings: &Bindings, path: Path) -> Option<Path> {
        let material = bindings.material(path)?;
        if self.find(material).is_none_or(|placed| placed.prim.kind != types::MATERIAL) {
            self.warn(format_args!(
                "there is no material at {material}, so the display colour is used"
            ));
            return None;
        }
        Some(material)
    }
}

/// Skins and subsets depend on other prims, and specs at their own paths have no second use.
fn may_share(Placed { prim, scope, role, .. }: &Placed) -> bool {
    let is_leaf = prim.children.is_empty() && prim.prototype().is_none();
    is_leaf && *role == Role::Plain && !scope.skel.in_root && prim.has_mapped_specs()
}
