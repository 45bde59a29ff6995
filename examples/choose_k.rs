//! Chooses the number of clusters in two ways, and labels new rows: `cargo run --example choose_k`.

use clusterfit::{Exec, GaussianMixture, Index, KMedoids, Matrix, Metric, Partition, Points};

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
    let (rows, new_rows) = (Matrix::new(&values, 2)?, Matrix::new(&[0.1, 0.2, 3.9, 0.0], 2)?);
    let points = Points::new(rows, Metric::Manhattan, &exec)?;
    for n_clusters in 2..=5 {
        let fit = KMedoids::new(n_clusters).seed(7).fit(&points, &exec)?;
        let score =
            Index::Silhouette.score(&points, &Partition::from_labels(&fit.labels)?, &exec)?;
        let bic = GaussianMixture::new(n_clusters).fit(rows, &exec)?.bic;
        let labels = fit.predict(new_rows, &exec)?;
        println!("k = {n_clusters}: silhouette {score:.3}, BIC {bic:.0}, new rows in {labels:?}");
    }
    Ok(())
}
