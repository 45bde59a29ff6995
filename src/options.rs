//! Setters for the structs of options.
//!
//! Those structs are `#[non_exhaustive]`, so that a new option breaks no caller. Callers start from
//! `new` or `default`, and chain a setter for each option that they change.

/// A method for each field, which sets it and returns the options. An optional field gets `Some`.
macro_rules! setters {
    ($($field:ident: $type:ty,)+) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )+};
}
pub(crate) use setters;
