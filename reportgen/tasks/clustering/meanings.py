"""Says what each metric of clustering measures, for a reader who is no statistician."""

MEANINGS = {
    "silhouette": (
        "How much nearer a row is to its own cluster than to the next one, from −1 to 1. "
        "Near 0, the clusters overlap."
    ),
    "calinski_harabasz": (
        "How far apart the clusters are, compared with how wide they are. It only compares "
        "models on the same data."
    ),
    "davies_bouldin": "How much each cluster overlaps the one that is most like it, on average.",
    "adjusted_rand": (
        "How well the clusters match the known classes, judged on pairs of rows. Random clusters "
        "score about 0, and a perfect match 1."
    ),
    "nmi": (
        "Normalised mutual information: how much a row’s cluster tells of its known class, from "
        "0 (nothing) to 1 (all)."
    ),
    "": "A scorer from scikit-learn, whose manual describes it.",
}
