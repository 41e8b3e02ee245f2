# Clustering needs no holdout. With a target, agreement with it is scored too.
title: Clusters of wines
description: >
  Three methods group 178 wines by 13 chemical measurements, and are checked against the cultivars.
  Data: Forina and others.

datasets:
  wine: {builtin: wine}

models:
  k-means:
    class: KMeans
    params: {n_clusters: 3, n_init: 5}
    preprocess: [StandardScaler]
    validation_curve: {n_clusters: {from: 2, to: 8}}  # A sweep of the primary metric.
  ward: {class: AgglomerativeClustering, params: {n_clusters: 3}, preprocess: [StandardScaler]}
  dbscan: {class: DBSCAN, params: {eps: 2.3}, preprocess: [StandardScaler]}
