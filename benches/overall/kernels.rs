//! The kernels on one thread, beside what the processor can do at best. `cargo bench` runs this.

use std::hint::black_box;

use clusterfit::{Exec, KMeans, KMedoids, Matrix, Metric, Partition, Points, Silhouette, dunn};
use criterion::{Criterion, Throughput};
use fearless_simd::{Level, dispatch, prelude::*};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const ROWS: usize = 4096;
/// Enough independent chains to fill two pipelines of latency four, and few enough for registers.
const CHAINS: usize = 12;
const REPEATS: usize = 10_000;

/// Runs independent chains of fused multiply-adds or of square roots, and returns how many values.
#[inline(always)]
fn chains<S: Simd, const ROOTS: bool>(simd: S) -> u64 {
    let factor = S::f64s::splat(simd, black_box(0.5));
    let mut values = black_box([S::f64s::splat(simd, 1.7); CHAINS]);
    for _ in 0..REPEATS {
        for value in &mut values {
            *value = if ROOTS { value.sqrt() + factor } else { value.mul_add(factor, factor) };
        }
    }
    black_box(values);
    (REPEATS * CHAINS * S::f64s::LEN) as u64
}

fn limits(criterion: &mut Criterion) {
    let multiply_adds = || dispatch!(Level::new(), simd => chains::<_, false>(simd));
    let roots = || dispatch!(Level::new(), simd => chains::<_, true>(simd));
    let mut group = criterion.benchmark_group("limit");
    group.throughput(Throughput::Elements(roots()));
    group.bench_function("multiply-add", |bencher| bencher.iter(multiply_adds));
    group.bench_function("square root", |bencher| bencher.iter(roots));
}

fn kernels(criterion: &mut Criterion) -> clusterfit::Result<()> {
    let (exec, mut random) = (&Exec::new(1), Xoshiro256PlusPlus::seed_from_u64(0));
    let labels: Vec<i64> = (0..ROWS).map(|_| random.random_range(0..10)).collect();
    let partition = &Partition::new(&labels, None)?;
    for n_columns in [4, 16, 64, 256] {
        let values: Vec<f64> = (0..ROWS * n_columns).map(|_| random.random()).collect();
        let points = &Points::new(Matrix::new(&values, n_columns)?, Metric::Euclidean, exec)?;
        let mut group = criterion.benchmark_group(format!("{n_columns} columns"));
        let kmeans = KMeans::new(10).n_init(1).max_iter(10);
        group.bench_function("k-means", |bencher| bencher.iter(|| kmeans.fit(points, exec)));
        let kmedoids = KMedoids::new(10).n_init(1).max_iter(1);
        group.bench_function("swap pass", |bencher| bencher.iter(|| kmedoids.fit(points, exec)));
        group.bench_function("dunn", |bencher| bencher.iter(|| dunn(points, partition, exec)));
        // Each pair takes one square root, and a subtraction and a multiply-add for each column.
        group.throughput(Throughput::Elements((ROWS * (ROWS - 1) / 2) as u64));
        group.bench_function("silhouette", |bencher| {
            bencher.iter(|| Silhouette::default().compute(points, partition, exec))
        });
    }
    Ok(())
}

fn main() -> clusterfit::Result<()> {
    let second = std::time::Duration::from_secs(1);
    let quick =
        Criterion::default().sample_size(10).warm_up_time(second / 4).measurement_time(second);
    let criterion = &mut quick.configure_from_args();
    limits(criterion);
    kernels(criterion)
}
