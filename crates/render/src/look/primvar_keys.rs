//! What stands for a primvar's name on the device, with the values that instancers give it.

use bevy_ecs::component::Component;
use foldhash::HashMap;
use glam::Vec4;
use primrow_bridge::{
    Apply, Bridge, GroupId, Interest, Manager, Payload, Priority, Pull, Signature,
};
use primrow_gpu::{Address, Block, Gpu};
use primrow_runtime::{Resolve, Result};
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::{primvars, types};
use primrow_scene::{Container, Token};
use primrow_shaders::record;

record!(struct PrimvarKey, "material/point.wgsl");

/// The data of a point instancer.
#[derive(Component)]
struct InstancerPrimvars(Container);

struct InstancerPrimvarManager(Signature);

impl Manager for InstancerPrimvarManager {
    type Row = InstancerPrimvars;

    fn interest(&self) -> Interest {
        Interest::new(Priority::DEFORMERS, [primvars::PRIMVARS]).only(&[types::POINT_INSTANCER])
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<InstancerPrimvars>) {
        pull.prims().for_each(|it| payload.push(it.entity, InstancerPrimvars(it.data.clone())));
    }

    fn apply(&mut self, payload: Payload<InstancerPrimvars>, cx: &mut Apply<'_>) {
        cx.report(payload.entities(), self.0);
        cx.world.insert_batch(payload);
    }
}

struct Key {
    record: Block,
    /// A value for each row of the instancers, if any of them has the primvar.
    by_row: Block,
    is_new: bool,
}

/// One for each primvar that a network has read. Like their names, they are never freed.
#[derive(Default)]
pub(super) struct PrimvarKeys {
    instancers: Option<GroupId>,
    keys: HashMap<Token, Key>,
}

impl PrimvarKeys {
    pub fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        let bit = bridge.bit::<InstancerPrimvars>()?;
        bridge.add_manager(InstancerPrimvarManager(bit))?;
        self.instancers = Some(bridge.add_group(bit, bit));
        Ok(())
    }

    pub fn reset(&mut self) {
        self.keys.clear();
    }

    pub fn get(&self, name: Token) -> Option<Address> {
        self.keys.get(&name).map(|key| key.record.address())
    }

    pub fn get_or_add(&mut self, gpu: &Gpu, name: Token) -> Result<Address> {
        if let Some(address) = self.get(name) {
            return Ok(address);
        }
        let record = gpu.upload(&[PrimvarKey::default()])?;
        let address = record.address();
        self.keys.insert(name, Key { record, by_row: Block::default(), is_new: true });
        Ok(address)
    }

    /// Uploads the instancers' values again, if they or their rows have changed.
    pub fn follow(&mut self, cx: &Resolve<'_>) -> Result<()> {
        let Some(group) = self.instancers.map(|id| cx.bridge.group(id)) else { return Ok(()) };
        let instancers = cx.bridge.instancers();
        let has_changed =
            !(group.dirty().is_empty() && group.left().is_empty() && instancers.dirty().is_empty());
        for (&name, key) in self.keys.iter_mut().filter(|(_, key)| has_changed || key.is_new) {
            key.is_new = false;
            let primvar = |&entity| {
                let InstancerPrimvars(data) = cx.world.get(entity)?;
                Some((cx.bridge.prims().path(entity)?, PrimvarReader::find(data, name)?))
            };
            let mut primvars = group.entities().iter().filter_map(primvar).peekable();
            let values: Vec<Vec4> = match primvars.peek() {
                Some(_) => instancers.primvar_by_row(primvars),
                None if key.by_row.words() == 0 => continue,
                None => Vec::new(),
            };
            key.by_row = cx.gpu.upload(&values)?;
            let record = PrimvarKey { by_row: key.by_row.address(), rows: values.len() as u32 };
            cx.gpu.write(key.record.address(), &[record])?;
        }
        Ok(())
    }
}
