//! The crate as a program outside it sees it.

use clusterfit::*;

/// Three groups of 40 rows in `width` columns, which differ in place and in direction.
fn groups(width: usize) -> (Vec<f64>, Vec<usize>) {
    let labels: Vec<_> = (0..120).map(|row| row / 40).collect();
    let value = |cell: usize| {
        let (row, column) = (cell / width, cell % width);
        let noise = ((cell * cell) as f64).sin() / 20.0;
        0.1 + noise + if column % 3 == labels[row] { 1.0 } else { 0.0 }
    };
    ((0..labels.len() * width).map(value).collect(), labels)
}

fn same_partition(first: &[usize], second: &[usize]) -> bool {
    let pairs = || first.iter().zip(second);
    first.len() == second.len() && pairs().all(|(a, b)| pairs().all(|(c, d)| (a == c) == (b == d)))
}

fn message<T: std::fmt::Debug>(outcome: Result<T>) -> String {
    outcome.expect_err("the call must fail").to_string()
}

#[test]
fn k_means_predicts_after_its_data_is_gone() -> Result<()> {
    let exec = Exec::default();
    for metric in [Metric::Euclidean, Metric::SquaredEuclidean, Metric::Cosine, Metric::Correlation]
    {
        for (width, unit) in [(3, 1.0), (3, 1e-250), (3, 1e250), (200, 1.0)] {
            let values =
                || groups(width).0.into_iter().map(|value| value * unit).collect::<Vec<_>>();
            let options = KMeans::new(12).seed(3).n_init(2);
            let fit =
                options.fit(&Points::new(Matrix::new(&values(), width)?, metric, &exec)?, &exec)?;
            assert_eq!(
                fit.predict(Matrix::new(&values(), width)?, &exec)?,
                fit.labels,
                "{metric:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn k_medoids_predicts_under_any_metric() -> Result<()> {
    let exec = Exec::default();
    let metrics = [Metric::Euclidean, Metric::Minkowski(3.0), Metric::Cosine, Metric::Canberra];
    for (metric, width) in
        metrics.map(|metric| (metric, 4)).into_iter().chain([(Metric::Haversine, 2)])
    {
        let values: Vec<_> = groups(width).0.into_iter().map(|value| value as f32).collect();
        let rows = Matrix::new(&values, width)?;
        let fit = KMedoids::new(7).max_iter(5).fit(&Points::new(rows, metric, &exec)?, &exec)?;
        assert_eq!(fit.predict(rows, &exec)?, fit.labels, "{metric:?}");
        assert!(message(fit.predict(Matrix::new(&values[..3], 3)?, &exec)).contains("column"));
    }
    Ok(())
}

#[test]
fn sparse_fits_predict_sparse_and_dense_rows() -> Result<()> {
    let (exec, (values, _)) = (Exec::default(), groups(6));
    let starts: Vec<_> = (0..=120).map(|row| 6 * row).collect();
    let columns: Vec<_> = (0..values.len()).map(|cell| cell % 6).collect();
    let (sparse, dense) =
        (SparseMatrix::new(&starts, &columns, &values, 6)?, Matrix::new(&values, 6)?);
    for metric in [Metric::Euclidean, Metric::Cosine] {
        let points = SparsePoints::new(sparse, metric, &exec)?;
        let (means, medoids) =
            (KMeans::new(8).fit(&points, &exec)?, KMedoids::new(8).fit(&points, &exec)?);
        for rows in [sparse, dense.into()] {
            assert_eq!(means.predict(rows, &exec)?, means.labels);
            assert_eq!(medoids.predict(rows, &exec)?, medoids.labels);
        }
        let empty = SparseMatrix::new(&[0, 0], &[], &[], 6)?;
        assert_eq!(medoids.predict(empty, &exec)?.len(), 1);
        assert!(message(means.predict(Matrix::new(&values, 3)?, &exec)).contains("3 columns"));
    }
    let fit = KMeans::new(3).fit(&Points::new(dense, Metric::Euclidean, &exec)?, &exec)?;
    assert!(message(fit.predict(sparse, &exec)).contains("needs dense rows"));
    assert!(matches!(
        fit.predict(Matrix::new(&[f64::NAN; 6], 6)?, &exec),
        Err(Error::NotFinite { .. })
    ));
    Ok(())
}

fn manhattan(first: &&[f64], second: &&[f64]) -> f64 {
    first.iter().zip(*second).map(|(first, second)| (first - second).abs()).sum()
}

#[test]
fn a_callers_distance_gives_what_the_same_metric_does() -> Result<()> {
    // DBCV assumes two dimensions for a caller's objects.
    let (exec, (values, labels)) = (Exec::default(), groups(2));
    let (rows, partition): (Vec<_>, _) =
        (values.chunks(2).collect(), Partition::from_labels(&labels)?);
    let points = Points::new(Matrix::new(&values, 2)?, Metric::Manhattan, &exec)?;
    let fit = with_distance(&rows, manhattan, |source| {
        for &index in Index::ALL.iter().filter(|&&index| index != Index::CalinskiHarabasz) {
            let (ours, built_in) =
                (index.score(source, &partition, &exec)?, index.score(&points, &partition, &exec)?);
            assert!((ours - built_in).abs() < 1e-9, "{index:?}");
        }
        assert!(same_partition(&Hdbscan::new(20).fit(source, &exec)?.labels, &labels));
        KMedoids::new(3).fit(source, &exec)
    })?;
    assert_eq!(fit.medoids, KMedoids::new(3).fit(&points, &exec)?.medoids);
    for (row, &label) in rows.iter().zip(&fit.labels) {
        assert_eq!(fit.predict_with(|medoid| manhattan(row, &rows[medoid]))?, label);
    }
    assert!(message(fit.predict_with(|_| f64::NAN)).contains("finite"));
    assert!(message(fit.predict(Matrix::new(&values, 2)?, &exec)).contains("predict_with"));
    Ok(())
}

#[test]
fn a_bad_distance_is_an_error_and_leaves_the_exec_usable() -> Result<()> {
    let (exec, objects): (_, Vec<_>) = (Exec::default(), (0..300_u32).collect());
    for bad in [f64::NAN, f64::INFINITY, -1.0] {
        let distance =
            |&a: &u32, &b: &u32| if (a, b) == (298, 299) { bad } else { f64::from(b - a) };
        let matrix = with_distance(&objects, distance, |source| pairwise_distances(source, &exec));
        assert!(message(matrix).contains("rows 298 and 299"));
        let fit = with_distance(&objects, |_, _| bad, |source| KMedoids::new(3).fit(source, &exec));
        assert!(message(fit).contains("finite and not negative"));
    }
    assert_eq!(
        with_distance(&[0, 1], |_, _| 2.5, |source| pairwise_distances(source, &exec))?,
        [0.0, 2.5, 2.5, 0.0]
    );
    assert_eq!(
        with_distance(&[0; 0], |_, _| 1.0, |source| pairwise_distances(source, &exec)).ok(),
        None
    );
    Ok(())
}

#[test]
fn every_index_prefers_the_true_clusters_and_takes_weights() -> Result<()> {
    let (exec, (values, labels)) = (Exec::default(), groups(3));
    let points = Points::new(Matrix::new(&values, 3)?, Metric::Euclidean, &exec)?;
    let shifted: Vec<_> = (0..120).map(|row| (row + 10) % 120 / 40).collect();
    let partitions = [Partition::from_labels(&labels)?, Partition::from_labels(&shifted)?];
    let weights: Vec<_> = (0..120).map(|row| if row % 40 < 30 { 1.0 } else { 0.0 }).collect();
    for &index in Index::ALL {
        let scores = index.scores(&points, &partitions, None, &exec)?;
        assert_eq!(scores[0] > scores[1], index.higher_is_better(), "{}", index.name());
        // Without the rows that were shifted, the two partitions are the same.
        let weighted = index.scores(&points, &partitions, Some(&weights), &exec)?;
        assert!((weighted[0] / weighted[1] - 1.0).abs() < 1e-12, "{}", index.name());
    }
    let silhouette =
        Silhouette::default().include_self(false).compute(&points, &partitions[0], &exec)?;
    assert!(
        (silhouette.score - Index::Silhouette.score(&points, &partitions[0], &exec)?).abs() < 1e-12
    );
    Ok(())
}

#[test]
fn a_mixture_is_fitted_and_scores_new_rows() -> Result<()> {
    let (exec, (values, labels)) = (Exec::default(), groups(3));
    let rows = Matrix::new(&values, 3)?;
    let sizes = [
        (Covariance::Full, 27),
        (Covariance::Tied, 9),
        (Covariance::Diagonal, 9),
        (Covariance::Spherical, 3),
    ];
    for (covariance, size) in sizes {
        let fit = GaussianMixture::new(3).covariance(covariance).fit(rows, &exec)?;
        assert!(same_partition(&fit.labels, &labels));
        assert_eq!(fit.predict(rows, &exec)?, fit.labels);
        assert_eq!(fit.model.covariances()?.len(), size);
        let total: f64 = fit.model.predict_proba(rows, &exec)?.iter().sum();
        let mean = fit.model.log_densities(rows, &exec)?.iter().sum::<f64>() / 120.0;
        assert!((total - 120.0).abs() < 1e-9 && (mean - fit.mean_log_likelihood).abs() < 1e-9);
    }
    let started =
        GaussianMixture::new(3).init(MixtureInit::Labels(&labels)).max_iter(0).fit(rows, &exec)?;
    assert_eq!(started.labels, labels);
    assert!(
        message(GaussianMixture::new(2).init(MixtureInit::Labels(&labels)).fit(rows, &exec))
            .contains("below 2")
    );
    exec.cancel();
    assert_eq!(GaussianMixture::new(3).fit(rows, &exec), Err(Error::Cancelled));
    Ok(())
}

#[test]
fn fits_can_be_kept_and_shared_between_threads() {
    fn is_shareable<Fit: Clone + Send + Sync + 'static>() {}
    is_shareable::<(KMeansFit<f32>, KMedoidsFit<f64>, MixtureFit, HdbscanFit)>();
}
