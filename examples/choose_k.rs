//! Chooses the number of clusters by the silhouette, with no Python: `cargo run --example choose_k`.

use clusterfit::{Exec, KMedoids, Matrix, Metric, Partition, Points, Silhouette};

fn main() -> clusterfit::Result<()> {
    // Three spirals of 200 points each, row after row.
    let spiral = |[x, y]: [f64; 2]| {
        (0..200)
            .map(f64::from)
            .flat_map(move |step| [x + step.cos() * step / 200.0, y + step.sin() * step / 200.0])
    };
    let values: Vec<f64> =
        [[0.0, 0.0], [4.0, 0.0], [2.0, 3.0]].into_iter().flat_map(spiral).collect();

    let exec = Exec::default();
    let points = Points::new(Matrix::new(&values, 2)?, Metric::Manhattan, &exec)?;
    for n_clusters in 2..=5 {
        let fit = KMedoids::new(n_clusters).fit(&points, &exec)?;
        let partition = Partition::from_labels(&fit.labels)?;
        let score = Silhouette::default().compute(&points, &partition, &exec)?.score;
        println!("k = {n_clusters}: silhouette {score:.3}, medoids at rows {:?}", fit.medoids);
    }
    Ok(())
}
