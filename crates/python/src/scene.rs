//! The class behind `primrow.Scene`.

use std::sync::Arc;

use parking_lot::Mutex;
use primrow::scene::schema::{globals, types};
use primrow::scene::{Edit, EditError, SceneIndex};
use primrow::usd::UsdScene;
use primrow::{Path, Prim, RetainedScene, SceneFile};
use pyo3::prelude::*;

use crate::error::{failed, of_opening, of_usd, refused};
use crate::options::{Opening, Residence, Warning, finite, prim};
use crate::picture::{Packed, Picture, Request};
use crate::session::Session;
use crate::value::{self, Field};
use crate::work::{self, Interrupt, PATIENCE};
use crate::{hair, points, prims};

/// A prim, the name of one of its sets, the choices, and the one in use.
type VariantSet = (String, String, Vec<String>, Option<String>);

/// One call at a time has the session. It is gone once the scene is closed.
#[pyclass(frozen, module = "primrow._native")]
pub struct Scene(Arc<Mutex<Option<Session>>>);

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python<'_>, opening: Option<Opening>, residence: Residence) -> PyResult<Self> {
        work::run(py, move |_| {
            let file = match opening {
                Some(it) => SceneFile::open(&it.file, &it.options()?).map_err(of_opening)?,
                None => RetainedScene::new().into(),
            };
            Ok(Self(Arc::new(Mutex::new(Some(Session::new(file, residence)?)))))
        })
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        work::wait(py, || self.0.try_lock_for(PATIENCE).map(|mut session| *session = None))
    }

    /// The time, the start, the end and the rate.
    fn timeline(&self, py: Python<'_>) -> PyResult<(f64, f64, f64, f64)> {
        let timeline = self.briefly(py, |session| Ok(session.file.timeline()))?;
        Ok((timeline.time, timeline.start, timeline.end, timeline.rate))
    }

    fn set_time(&self, py: Python<'_>, time: f64) -> PyResult<()> {
        let time = finite("time", time)?;
        self.briefly(py, |session| {
            session.file.set_time(time);
            let set = |edit: &mut Edit<'_>| edit.set(Path::ROOT, globals::TIME, time);
            session.file.retained().map_or(Ok(()), |scene| scene.edit(set)).map_err(refused)
        })
    }

    fn prims(&self, py: Python<'_>) -> PyResult<Vec<(String, &'static str)>> {
        work::run(py, self.job(|session, _| prims::list(&*session.file.index().view())))
    }

    fn variants(&self, py: Python<'_>) -> PyResult<Vec<VariantSet>> {
        let sets = self.briefly(py, |it| Ok(it.file.usd().map(|scene| scene.variant_sets())))?;
        let described = sets.into_iter().flatten().map(|set| {
            let choices = set.choices.iter().map(ToString::to_string).collect();
            let selection = set.selection.map(|it| it.to_string());
            (set.prim.to_string(), set.name.to_string(), choices, selection)
        });
        Ok(described.collect())
    }

    fn select_variant(
        &self,
        py: Python<'_>,
        path: &str,
        name: String,
        choice: String,
    ) -> PyResult<()> {
        let path = prim(path)?;
        work::run(
            py,
            self.job(move |session, _| {
                stage(session, "has variants")?.select_variant(path, &name, &choice).map_err(of_usd)
            }),
        )
    }

    fn reload(&self, py: Python<'_>) -> PyResult<bool> {
        work::run(py, self.job(|session, _| stage(session, "reloads")?.reload().map_err(of_usd)))
    }

    fn warnings(&self, py: Python<'_>) -> PyResult<Vec<Warning>> {
        work::run_on_device(
            py,
            self.job(|session, interrupt| Ok(session.update(interrupt)?.warnings())),
        )
    }

    fn render(&self, py: Python<'_>, request: Request) -> PyResult<Picture> {
        work::run_on_device(
            py,
            self.job(move |session, interrupt| request.render(session, interrupt)),
        )
    }

    fn points(&self, py: Python<'_>, path: &str) -> PyResult<Packed<[f64; 3]>> {
        let path = prim(path)?;
        work::run_on_device(
            py,
            self.job(move |session, interrupt| {
                let resident = session.update(interrupt)?;
                let points = points::read(resident, path).map_err(failed)?;
                points.map(Packed).ok_or_else(|| {
                    let warning =
                        resident.warnings().into_iter().find(|it| it.0 == path.to_string());
                    let otherwise = "it is missing, hidden, of another purpose, or has no geometry";
                    let cause = warning.map_or(otherwise.into(), |(_, message)| message);
                    refused(format!("{path} is not drawn: {cause}"))
                })
            }),
        )
    }

    fn add(&self, py: Python<'_>, path: &str, kind: &str, fields: Vec<Field<'_>>) -> PyResult<()> {
        let (path, prim) = new_prim(path, kind, &fields)?;
        self.edit(py, |edit| {
            edit.update(path, prim);
            Ok(())
        })
    }

    fn add_hair(
        &self,
        py: Python<'_>,
        path: &str,
        target: &str,
        fields: Vec<Field<'_>>,
    ) -> PyResult<Vec<Warning>> {
        let (path, mut curves) = new_prim(path, "BasisCurves", &fields)?;
        let target = prim(target)?;
        let add = move |session: &mut Session, interrupt: &Interrupt| {
            let scene = retained(session.file_to_change())?;
            let mesh = scene.view().prim(target).map(|prim| prim.into_owned());
            let mesh = mesh.filter(|prim| prim.kind == types::MESH);
            let mesh = mesh.ok_or_else(|| refused(format!("there is no mesh at {target}")))?;
            let warnings = hair::bind(&mut curves, target, &mesh.data)
                .map_err(|cause| refused(format!("cannot bind {path} to {target}: {cause}")))?;
            interrupt.check()?;
            scene.edit(|edit| edit.update(path, curves));
            Ok(warnings.into_iter().map(|message| (path.to_string(), message)).collect())
        };
        work::run(py, self.job(add))
    }

    fn set(&self, py: Python<'_>, path: &str, fields: Vec<Field<'_>>) -> PyResult<()> {
        let path = prim(path)?;
        let mut fields = value::fields(&fields)?.into_iter();
        self.briefly(py, |session| {
            let file = session.file_to_change();
            if let Some(stage) = file.usd() {
                let set = |(at, value)| stage.override_source(path, at, value);
                return fields.try_for_each(set).map_err(of_usd);
            }
            let set = |edit: &mut Edit<'_>| {
                fields.try_for_each(|(at, value)| edit.set_source(path, at, value))
            };
            retained(file)?.edit(set).map_err(refused)
        })
    }

    fn remove(&self, py: Python<'_>, path: &str) -> PyResult<()> {
        let path = prim(path)?;
        self.edit(py, |edit| {
            edit.prims().get(path).ok_or(EditError::Missing(path))?;
            edit.remove(path);
            Ok(())
        })
    }

    fn rename(&self, py: Python<'_>, path: &str, new_path: &str) -> PyResult<()> {
        let [from, to] = [prim(path)?, prim(new_path)?];
        self.edit(py, |edit| edit.rename(from, to))
    }
}

impl Scene {
    /// Does short work on the caller's thread, without the GIL.
    fn briefly<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Session) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        let mut work = Some(work);
        work::wait(py, || {
            let mut session = self.0.try_lock_for(PATIENCE)?;
            Some(unless_closed(&mut session).and_then(work.take()?))
        })?
    }

    /// Long work, which starts once the calls before it have ended.
    fn job<T, Work>(&self, work: Work) -> impl FnOnce(&Interrupt) -> PyResult<T> + use<T, Work>
    where
        Work: FnOnce(&mut Session, &Interrupt) -> PyResult<T>,
    {
        let session = self.0.clone();
        move |interrupt| {
            let mut session = session.lock();
            interrupt.check()?;
            work(unless_closed(&mut session)?, interrupt)
        }
    }

    fn edit(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut Edit<'_>) -> Result<(), EditError> + Send,
    ) -> PyResult<()> {
        self.briefly(py, |it| retained(it.file_to_change())?.edit(change).map_err(refused))
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        // Closing the parent's device would wait for threads that this process lacks.
        if work::is_forked() {
            std::mem::forget(self.0.clone());
        }
    }
}

fn unless_closed(session: &mut Option<Session>) -> PyResult<&mut Session> {
    session.as_mut().ok_or_else(|| refused("the scene is closed"))
}

fn stage<'a>(session: &'a mut Session, ability: &str) -> PyResult<&'a Arc<UsdScene>> {
    let not_usd = || refused(format!("only a USD, Alembic or glTF file {ability}"));
    session.file_to_change().usd().ok_or_else(not_usd)
}

fn retained(file: &SceneFile) -> PyResult<&Arc<RetainedScene>> {
    let message = "the prims of a stage can't be added, removed or renamed; \
                   edit its layers and reload it, or build a Scene()";
    file.retained().ok_or_else(|| refused(message))
}

fn new_prim(path: &str, kind: &str, fields: &[Field<'_>]) -> PyResult<(Path, Prim)> {
    let path = prim(path)?;
    if path == Path::ROOT {
        return Err(refused("the root can't be replaced: add prims beneath it"));
    }
    let mut prim = Prim::new(kind);
    for (locator, value) in value::fields(fields)? {
        prim.data = prim.data.with_source(locator, value);
    }
    Ok((path, prim))
}
