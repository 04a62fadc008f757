//! What a manager pulled.

use bevy_ecs::entity::Entity;

/// Two aligned columns: entities, and one type of data.
#[derive(Clone, Debug)]
pub struct Payload<T> {
    entities: Vec<Entity>,
    rows: Vec<T>,
}

impl<T> Payload<T> {
    pub(crate) fn with_capacity(rows: usize) -> Self {
        Self { entities: Vec::with_capacity(rows), rows: Vec::with_capacity(rows) }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Appends one row.
    #[inline]
    pub fn push(&mut self, entity: Entity, row: T) {
        self.entities.push(entity);
        self.rows.push(row);
    }

    /// The first column.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The second column.
    pub fn rows(&self) -> &[T] {
        &self.rows
    }
}

impl<T> IntoIterator for Payload<T> {
    type Item = (Entity, T);
    type IntoIter = std::iter::Zip<std::vec::IntoIter<Entity>, std::vec::IntoIter<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.entities.into_iter().zip(self.rows)
    }
}
