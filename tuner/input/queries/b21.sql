-- Each recommendation of the autoscaler: the size that it saw, and the size that it asked for.
WITH recommendations AS (
  SELECT
    JSON_VALUE(resource.labels, '$.cluster_name') AS cluster_name,
    timestamp AS event_ts,
    JSON_VALUE(json_payload, '$.status.state') AS state,
    JSON_VALUE(json_payload, '$.recommendation.outputs.decision') AS decision,
    JSON_QUERY(json_payload, '$.recommendation.inputs.currentClusterSize') AS seen,
    JSON_QUERY(json_payload, '$.recommendation.outputs.recommendedClusterSize') AS wanted
  FROM {{.Table}}
  WHERE {{.Window}}
    AND resource.type = 'cloud_dataproc_cluster'
    AND ENDS_WITH(log_name, 'dataproc.googleapis.com%2Fautoscaler')
)
-- The log leaves out a count of zero.
SELECT
  cluster_name,
  event_ts,
  state,
  decision,
  IF(seen IS NULL, NULL, IFNULL(JSON_VALUE(seen, '$.primaryWorkerCount'), '0')) AS current_primary_workers,
  IFNULL(JSON_VALUE(wanted, '$.primaryWorkerCount'), '0') AS target_primary_workers,
  IF(seen IS NULL, NULL, IFNULL(JSON_VALUE(seen, '$.secondaryWorkerCount'), '0')) AS current_secondary_workers,
  IFNULL(JSON_VALUE(wanted, '$.secondaryWorkerCount'), '0') AS target_secondary_workers
FROM recommendations
WHERE state = 'RECOMMENDING' AND wanted IS NOT NULL
ORDER BY cluster_name, event_ts
