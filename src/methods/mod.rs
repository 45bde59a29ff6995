//! The loops over points that the Python package's methods need. Their policy is in Python.

pub(crate) mod candidates;
pub(crate) mod ledger;
pub(crate) mod merging;
