-- Each life of each cluster, and the machines that its create request asked for.
-- The table must hold the admin activity audit log. Without it a life runs from its first log line
-- to its last, has_explicit_create is false, and the machines are empty.
WITH entries AS (
  SELECT
    timestamp AS logged,
    JSON_VALUE(resource.labels, '$.cluster_name') AS cluster_name,
    JSON_VALUE(resource.labels, '$.cluster_uuid') AS cluster_uuid,
    IFNULL(ENDS_WITH(proto_payload.audit_log.method_name, '.CreateCluster'), FALSE) AS is_create,
    IFNULL(ENDS_WITH(proto_payload.audit_log.method_name, '.DeleteCluster'), FALSE)
      AND IFNULL(proto_payload.audit_log.status.code, 0) = 0 AS is_delete,
    IF(ENDS_WITH(proto_payload.audit_log.method_name, '.CreateCluster'),
      JSON_QUERY(proto_payload.audit_log.request, '$.cluster.config'), NULL) AS config
  FROM {{.Table}}
  WHERE {{.Window}}
    AND resource.type = 'cloud_dataproc_cluster'
),
-- Names are reused, so a life is a UUID. A refused create has none. An operation logs when it starts
-- and when it ends, and the machines are billed from the start of one to the end of the other.
lives AS (
  SELECT
    cluster_name,
    cluster_uuid,
    COALESCE(MIN(IF(is_create, logged, NULL)), MIN(logged)) AS span_start_ts,
    COALESCE(MAX(IF(is_delete, logged, NULL)), MAX(logged)) AS span_end_ts,
    LOGICAL_OR(is_create) AS has_explicit_create,
    LOGICAL_OR(is_delete) AS has_explicit_delete,
    MAX(REGEXP_EXTRACT(JSON_VALUE(config, '$.masterConfig.machineTypeUri'), r'[^/]+$')) AS master_machine_type,
    MAX(JSON_VALUE(config, '$.masterConfig.numInstances')) AS num_masters,
    MAX(REGEXP_EXTRACT(JSON_VALUE(config, '$.workerConfig.machineTypeUri'), r'[^/]+$')) AS worker_machine_type,
    MAX(JSON_VALUE(config, '$.workerConfig.numInstances')) AS num_workers,
    MAX(JSON_VALUE(config, '$.secondaryWorkerConfig.numInstances')) AS num_secondary_workers,
    MAX(JSON_VALUE(config, '$.secondaryWorkerConfig.preemptibility')) AS secondary_worker_type,
    MAX(JSON_VALUE(config, '$.masterConfig.diskConfig.bootDiskType')) AS master_boot_disk_type,
    MAX(JSON_VALUE(config, '$.masterConfig.diskConfig.bootDiskSizeGb')) AS master_boot_disk_gb,
    MAX(JSON_VALUE(config, '$.workerConfig.diskConfig.bootDiskType')) AS worker_boot_disk_type,
    MAX(JSON_VALUE(config, '$.workerConfig.diskConfig.bootDiskSizeGb')) AS worker_boot_disk_gb,
    MAX(JSON_VALUE(config, '$.workerConfig.diskConfig.numLocalSsds')) AS num_worker_local_ssds,
    MAX(JSON_VALUE(config, '$.softwareConfig.imageVersion')) AS image_version,
    MAX(JSON_VALUE(config, '$.softwareConfig.properties."spark:spark.executor.cores"')) AS executor_cores,
    MAX(JSON_VALUE(config, '$.softwareConfig.properties."spark:spark.executor.memory"')) AS executor_memory,
    MAX(JSON_VALUE(config, '$.softwareConfig.properties."spark:spark.executor.memoryOverhead"')) AS executor_memory_overhead,
    MAX(JSON_VALUE(config, '$.softwareConfig.properties."spark:spark.driver.memory"')) AS driver_memory
  FROM entries
  WHERE cluster_uuid != '' AND cluster_name != ''
  GROUP BY cluster_name, cluster_uuid
)
SELECT
  cluster_name,
  ROW_NUMBER() OVER (PARTITION BY cluster_name ORDER BY span_start_ts, cluster_uuid) AS incarnation_idx,
  * EXCEPT (cluster_name)
FROM lives
WHERE span_end_ts > span_start_ts
ORDER BY cluster_name, incarnation_idx
