//! The faces that elements of a mesh share.

use super::STRETCH;
use super::adjacency::Lists;
use crate::{Exec, Result, error::ensure, memory};

/// For each face, the next one with the same corners, in a ring: itself if it is on the surface.
///
/// A face with fewer than four corners repeats one. Nodes are numbered below `n_nodes`.
pub(crate) fn match_faces(faces: &[[u32; 4]], n_nodes: usize, exec: &Exec) -> Result<Vec<usize>> {
    ensure!(u32::try_from(faces.len()).is_ok(), "a mesh can have at most {} faces", u32::MAX);
    let is_sound = faces.as_flattened().iter().all(|&node| (node as usize) < n_nodes);
    ensure!(is_sound, "the corners of faces must be among the {n_nodes} nodes");
    // Equal faces have the same lowest corner, and few faces meet at a node.
    let lowest = faces.iter().map(|&[a, b, c, d]| a.min(b).min(c).min(d) as usize);
    let at_node = Lists::group(n_nodes, lowest.zip(0..))?;
    let (mut next, mut meeting) = (memory::zeroed(faces.len())?, Vec::new());
    for node in 0..n_nodes {
        if node % STRETCH == 0 {
            exec.check()?;
        }
        meeting.clear();
        for &face in at_node.get(node) {
            memory::push(&mut meeting, (key_of(faces[face as usize]), face as usize))?;
        }
        meeting.sort_unstable();
        for equal in meeting.chunk_by(|first, second| first.0 == second.0) {
            let mut previous = equal[equal.len() - 1].1;
            for &(_, face) in equal {
                next[previous] = face;
                previous = face;
            }
        }
    }
    Ok(next)
}

/// The distinct corners in rising order, as one number.
fn key_of(mut corners: [u32; 4]) -> u128 {
    corners.sort_unstable();
    let distinct = corners.chunk_by(|first, second| first == second);
    distinct.fold(0, |key, same| (key << 32) | (u128::from(same[0]) + 1))
}
