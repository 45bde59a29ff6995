//! The neighbours, pieces and regions of zone maps. A map is flat, and has -1 outside.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, signed, with_floats};
use super::runtime::run;
use crate::memory;
use crate::zone::borders::{Limits, move_borders};
use crate::zone::merging::{Round, merge};
use crate::zone::pieces::Pieces;
use crate::zone::regions::Regions;
use crate::zone::{adjacency, faces};

/// Which cells, or regions of cells, are neighbours.
#[pyclass(frozen, module = "clusterfit._clusterfit")]
pub struct Adjacency(adjacency::Adjacency);

/// The flat means, the weights and the sizes of regions.
type Described<'py> = (Bound<'py, PyAny>, Floats<'py>, Floats<'py>);

/// Evaluates `$body` with `$regions` as the [`Regions`] that it describes.
macro_rules! with_regions {
    ($adjacency:expr, $regions:ident => $body:expr) => {{
        let (means, weights, sizes) = &$regions;
        with_floats!(means => {
            let means = means.try_readonly()?;
            let $regions =
                Regions::new($adjacency, means.as_slice()?, weights.as_slice()?, sizes.as_slice()?)?;
            $body
        })
    }};
}

/// A copy that Python cannot change after the core has checked it.
fn copied(nodes: &PyReadonlyArray1<u32>) -> PyResult<Vec<u32>> {
    Ok(memory::collect(nodes.as_slice()?.iter().copied())?)
}

#[pymethods]
impl Adjacency {
    /// Cells of a row-major grid are neighbours if they share a face.
    #[staticmethod]
    fn of_grid(shape: Vec<usize>) -> Self {
        Self(adjacency::Adjacency::grid(&shape))
    }

    /// `pairs` holds two neighbours after another.
    #[staticmethod]
    fn of_pairs(count: usize, pairs: PyReadonlyArray1<u32>) -> PyResult<Self> {
        let (py, pairs) = (pairs.py(), copied(&pairs)?);
        run(py, |exec| adjacency::Adjacency::of_pairs(count, &pairs, exec)).map(Self)
    }

    /// Which groups of cells are neighbours. The group -1 is left out.
    fn between(&self, groups: Numbers, n_groups: u32) -> PyResult<Self> {
        let (py, groups) = (groups.py(), numbers(&groups)?);
        run(py, |exec| self.0.between(&groups, n_groups as usize, exec)).map(Self)
    }

    /// The cells in pieces of fewer than `min_size`.
    fn small_pieces<'py>(
        &self,
        zones: Numbers<'py>,
        min_size: usize,
    ) -> PyResult<Array<'py, isize>> {
        let (py, zones) = (zones.py(), numbers(&zones)?);
        Ok(signed(py, run(py, |exec| Pieces::new(zones, &self.0, exec)?.small_cells(min_size))?))
    }

    /// The new zone of each of those cells. `costs` is those cells by zones.
    fn join_pieces<'py>(
        &self,
        zones: Numbers<'py>,
        costs: Floats,
        min_size: usize,
    ) -> PyResult<Array<'py, isize>> {
        let (py, zones, costs) = (zones.py(), numbers(&zones)?, costs.as_slice()?);
        let joined = run(py, |exec| Pieces::new(zones, &self.0, exec)?.join(min_size, costs, exec));
        Ok(signed(py, joined?))
    }

    /// The group of each region after a round of at most `quota` merges.
    fn merge<'py>(
        &self,
        regions: Described<'py>,
        quota: usize,
        smaller_than: f64,
    ) -> PyResult<Array<'py, isize>> {
        let (py, round) = (regions.0.py(), Round { quota, smaller_than });
        let groups =
            with_regions!(&self.0, regions => run(py, |exec| merge(regions, &round, exec)));
        Ok(signed(py, groups?))
    }

    /// The flat means of groups of regions.
    fn pool<'py>(
        &self,
        regions: Described<'py>,
        groups: Numbers,
        n_groups: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, groups) = (regions.0.py(), numbers(&groups)?);
        with_regions!(&self.0, regions => {
            Ok(run(py, |_| regions.means_of(&groups, n_groups))?.into_pyarray(py).into_any())
        })
    }

    /// The zones after regions have crossed their borders, and the number of moves.
    fn move_borders<'py>(
        &self,
        regions: Described<'py>,
        zones: Numbers,
        n_zones: usize,
        min_size: f64,
        reach: usize,
    ) -> PyResult<(Array<'py, isize>, usize)> {
        let (py, mut zones, limits) =
            (regions.0.py(), numbers(&zones)?, Limits { min_size, reach });
        let n_moves = with_regions!(&self.0, regions => {
            run(py, |exec| move_borders(regions, &mut zones, n_zones, &limits, exec))?
        });
        Ok((signed(py, zones), n_moves))
    }
}

/// For each face of four corners, the next with the same corners: itself if there is no other.
#[pyfunction]
pub fn match_faces<'py>(
    corners: PyReadonlyArray1<'py, u32>,
    n_nodes: u32,
) -> PyResult<Array<'py, isize>> {
    let (py, corners) = (corners.py(), copied(&corners)?);
    let next = run(py, |exec| faces::match_faces(corners.as_chunks().0, n_nodes as usize, exec));
    Ok(signed(py, next?))
}
