//! Seeded random operations, on the device and on a model of it.

use std::ops::Range;

use fastrand::Rng;
use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Block, Device, GpuOptions, Readback};

use crate::rig::{METHODS, Rig, by, sized, step};

/// Three words, so that rows cross pages.
type Row = [u32; 3];

struct Table {
    block: Block,
    rows: Vec<Row>,
}

struct Model {
    rig: Rig,
    random: Rng,
    tables: Vec<Table>,
    /// Readbacks, with what each must hold.
    expected: Vec<(Readback<Row>, Vec<Row>)>,
}

impl Model {
    fn rows(&mut self, len: usize) -> Vec<Row> {
        (0..len).map(|_| [(); 3].map(|()| self.random.u32(..))).collect()
    }

    /// A table, and some of its rows.
    fn pick(&mut self) -> (usize, Range<usize>) {
        let table = self.random.usize(..self.tables.len());
        let len = self.tables[table].rows.len();
        let start = self.random.usize(..len);
        let most = if self.random.bool() { 3 } else { len };
        (table, start..len.min(start + self.random.usize(1..=most)))
    }

    fn upload(&mut self) {
        if self.tables.len() < 2 {
            return self.add();
        }
        let (table, rows) = self.pick();
        match self.random.u8(..10) {
            0 if self.tables.len() < 6 => self.add(),
            0 | 1 => drop(self.tables.swap_remove(table)),
            2 => self.resize(table),
            3..6 => self.change_rows(table),
            _ => self.write(table, rows),
        }
    }

    fn add(&mut self) {
        let len = self.random.usize(1..500);
        let rows = self.rows(len);
        self.tables.push(Table { block: self.rig.upload(&rows).unwrap(), rows });
    }

    fn write(&mut self, table: usize, range: Range<usize>) {
        let rows = self.rows(range.len());
        let table = &mut self.tables[table];
        self.rig.write(table.block.address() + 3 * range.start as u32, &rows).unwrap();
        table.rows[range].copy_from_slice(&rows);
    }

    fn resize(&mut self, table: usize) {
        let old = self.tables[table].rows.len();
        let new = self.random.usize(1..500);
        self.rig.resize(&mut self.tables[table].block, 3 * new as u32).unwrap();
        self.tables[table].rows.resize(new, [0; 3]);
        self.write(table, old.min(new)..new);
    }

    fn change_rows(&mut self, table: usize) {
        let Table { block, rows } = &mut self.tables[table];
        let random = &mut self.random;
        let len = rows.len() as u32;
        let odds = [1, 2, 10, 100][random.usize(..4)];
        let dirty = (0..len).filter(|_| random.u8(..odds) == 0);
        let dirty: Vec<_> = dirty.map(|row| row..row + 1).collect();
        for row in &dirty {
            rows[row.start as usize] = [random.u32(..); 3];
        }

        let fill = |ranges: &[Range<u32>], staged: &mut [Row]| {
            let wanted = ranges.iter().cloned().flatten().map(|row| rows[row as usize]);
            staged.copy_from_slice(&Vec::from_iter(wanted));
        };
        self.rig.upload_rows(block.address(), len, &dirty, fill).unwrap();
    }

    /// Work that runs after the uploads of its flush.
    fn compute(&mut self) {
        let (index, range) = self.pick();
        let (source, _) = self.pick();
        let address = self.tables[index].block.address() + 3 * range.start as u32;
        let words = 3 * range.len() as u32;
        let from = self.tables[source].block.address();
        let copied = self.tables[source].rows.clone();
        let rows = &mut self.tables[index].rows[range];

        match self.random.u8(..4) {
            0 => {
                self.rig.fill(address, words, words).unwrap();
                rows.fill([words; 3]);
            }
            1 if source != index && copied.len() >= rows.len() => {
                self.rig.copy(from, address, words).unwrap();
                rows.copy_from_slice(&copied[..rows.len()]);
            }
            2 => self.expected.push((self.rig.read(address, rows.len()).unwrap(), rows.to_vec())),
            _ => {
                self.rig.step(address, words).unwrap();
                rows.iter_mut().for_each(|row| *row = row.map(step));
            }
        }
    }

    fn queue_work(&mut self) {
        (0..self.random.usize(2..10)).for_each(|_| self.upload());
        (0..self.random.usize(..4)).for_each(|_| self.compute());
    }

    fn play_frame(&mut self) {
        self.queue_work();
        let mut frame = self.rig.frame();
        if self.random.bool() {
            self.queue_work();
            frame.flush().unwrap();
        }
        if self.random.u8(..4) > 0 {
            self.rig.submitter.submit(frame).unwrap();
        }
    }
}

fn check(device: &Device, options: GpuOptions, seeds: Range<u64>) {
    let mut rig = Rig::with(device, options);
    for seed in seeds {
        let mut model =
            Model { rig, random: Rng::with_seed(seed), tables: Vec::new(), expected: Vec::new() };
        (0..25).for_each(|_| model.play_frame());

        for Table { block, rows } in model.tables {
            model.expected.push((model.rig.read(block.address(), rows.len()).unwrap(), rows));
        }
        model.rig.run();
        for (readback, rows) in model.expected {
            assert!(readback.get().unwrap() == rows, "seed {seed}, {options:?}");
        }
        assert_eq!(model.rig.usage().blocks, 0);
        rig = model.rig;
    }
}

#[test]
fn every_method_matches_the_model() {
    let device = TestDevice::new();
    for upload_method in METHODS {
        check(&device, by(upload_method, GpuOptions::default()), 0..6);
    }
    device.assert_no_leaks();
}

#[test]
fn every_method_matches_the_model_with_small_pages_and_staging() {
    let device = TestDevice::new();
    for upload_method in METHODS {
        check(&device, by(upload_method, sized(16_384, 256)), 6..12);
    }
    device.assert_no_leaks();
}

#[test]
fn every_method_matches_the_model_on_separate_queues() {
    let device = TestDevice::with_separate_queues();
    for upload_method in METHODS {
        check(&device, by(upload_method, sized(16_384, 256)), 12..16);
    }
    device.assert_no_leaks();
}
