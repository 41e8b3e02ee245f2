var storedVersions = [
["v1","versions/v1/index.html","2027-01-02","diffs/v2.html"],
["v2","versions/v2/index.html","2027-01-02",null],
];
