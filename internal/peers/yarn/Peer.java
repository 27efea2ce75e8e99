import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.GeneralSecurityException;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.*;
import org.apache.hadoop.yarn.nodelabels.NodeAttributesManager;
import org.apache.hadoop.yarn.server.api.protocolrecords.*;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.*;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.*;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.*;
import org.apache.hadoop.yarn.server.resourcemanager.security.ProxyCAManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptRegistrationEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.IteratorSelector;
import org.apache.hadoop.yarn.server.webproxy.ProxyCA;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * Runs Hadoop's ResourceManager and plays its nodes and application masters, in one process. Nothing is
 * launched and no node is contacted. Each line of input is a command of tab-separated fields, and is
 * answered by one line that starts with "ok" or "error".
 */
public final class Peer {
  private Manager rm;
  private int webPort;
  private final List<NodeId> nodes = new ArrayList<>();

  /** Making the web proxy's RSA keys would be most of each start, so all starts share one set. */
  private final ProxyCA authority = new ProxyCA() {
    @Override public void init() throws GeneralSecurityException, IOException {
      if (getCaCert() == null) {
        super.init();
      }
    }
  };

  private static final class Events extends AsyncDispatcher {
    void drain() throws InterruptedException {
      while (getEventQueueSize() > 0 || !isEventThreadWaiting()) {
        Thread.sleep(1);
      }
    }
  }

  private final class Manager extends ResourceManager {
    private final Events events = new Events();

    @Override protected Dispatcher createDispatcher() {
      return events;
    }

    @Override protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
      return event -> scheduler.handle(event);
    }

    @Override protected void startWepApp() {
      if (webPort != 0) {
        super.startWepApp();
      }
    }

    // The RPC services are called directly, so they need no ports.
    @Override protected ClientRMService createClientRMService() {
      return new ClientRMService(rmContext, scheduler, rmAppManager, applicationACLsManager, queueACLsManager, null) {
        @Override protected void serviceStart() {}
      };
    }

    @Override protected ApplicationMasterService createApplicationMasterService() {
      return new ApplicationMasterService(rmContext, scheduler) {
        @Override protected void serviceStart() {}
      };
    }

    @Override protected ResourceTrackerService createResourceTrackerService() {
      return new ResourceTrackerService(rmContext, nodesListManager, nmLivelinessMonitor,
          rmContext.getContainerTokenSecretManager(), rmContext.getNMTokenSecretManager()) {
        @Override protected void serviceStart() {}
      };
    }

    @Override protected AdminService createAdminService() {
      return new AdminService(this) {
        @Override protected void startServer() {}
      };
    }

    @Override protected RMNodeLabelsManager createNodeLabelManager() {
      return new RMNodeLabelsManager() {
        @Override protected void initNodeLabelStore(Configuration conf) {}
        @Override protected void initDispatcher(Configuration conf) {}
        @Override protected void startDispatcher() {}
        @Override protected void stopDispatcher() {}
      };
    }

    @Override protected NodeAttributesManager createNodeAttributesManager() {
      return new NodeAttributesManagerImpl() {
        @Override protected void initNodeAttributeStore(Configuration conf) {}
      };
    }

    @Override protected ApplicationMasterLauncher createAMLauncher() {
      return new ApplicationMasterLauncher(getRMContext()) {
        @Override public void handle(AMLauncherEvent event) {
          if (event.getType() == AMLauncherEventType.LAUNCH) {
            events.getEventHandler().handle(new RMAppAttemptEvent(event.getAppAttempt().getAppAttemptId(), RMAppAttemptEventType.LAUNCHED));
          }
        }
      };
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (String defaults : List.of("core-default.xml", "yarn-default.xml")) {
      // Hadoop parses these many times at each start. Copies without their prose, first on the class path, are much quicker.
      String text = new String(Peer.class.getResourceAsStream("/" + defaults).readAllBytes());
      Files.writeString(Path.of(defaults), text.replaceAll("(?s)<!--.*?-->|<description>.*?</description>", "").replaceAll(">\\s*\n\\s*<", "><"));
    }
    Peer peer = new Peer();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        System.out.println("ok " + peer.run(line.split("\t", -1)));
      } catch (Exception | LinkageError failure) {
        StringBuilder causes = new StringBuilder();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
          causes.append(cause).append(' ');
        }
        System.out.println("error " + causes.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  private String run(String[] f) throws Exception {
    switch (f[0]) {
      case "start" -> start(Boolean.parseBoolean(f[1]));
      case "node" -> addNode(f[1], resource(f[2]));
      case "refresh" -> rm.getRMContext().getRMAdminService().refreshQueues(RefreshQueuesRequest.newInstance());
      case "ask" -> ask(app(f[1]), resource(f[2]), Integer.parseInt(f[3]), f[4]);
      case "settle" -> settle();
      case "save" -> save(f[1], Path.of(f[2]));
      case "submit" -> { return submit(f[1], f[2], f[3], resource(f[4]), Integer.parseInt(f[5])); }
      case "granted" -> { return granted(app(f[1])); }
      case "shares" -> { return shares(); }
      case "order" -> { return String.join(" ", order(f[1], f[2])); }
      default -> throw new IllegalArgumentException(f[0]);
    }
    return "";
  }

  /** Starts anew from the XML files on the class path. */
  private void start(boolean web) throws Exception {
    if (rm != null) {
      rm.stop();
    }
    nodes.clear();
    DefaultMetricsSystem.shutdown();
    DefaultMetricsSystem.setMiniClusterMode(true);
    QueueMetrics.clearQueueMetrics();
    webPort = 0;
    if (web) {
      try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
        webPort = free.getLocalPort();
      }
    }
    YarnConfiguration conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_HOSTNAME, "127.0.0.1");
    conf.set(YarnConfiguration.RM_BIND_HOST, "127.0.0.1");
    conf.set(YarnConfiguration.RM_WEBAPP_ADDRESS, "127.0.0.1:" + webPort);
    conf.setBoolean("yarn.scheduler.capacity.schedule-asynchronously.enable", false); // the default from 3.5 on would race with settle
    conf.set("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping");
    conf.setBoolean(YarnConfiguration.RM_SCHEDULER_INCLUDE_PORT_IN_NODE_NAME, true);
    conf.setBoolean(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_ENABLED, false);
    conf.setLong(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_SCHEDULING_WAIT_MS, 0);
    conf.setInt(YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY, 10);
    conf.setBoolean(YarnConfiguration.NODE_LABELS_ENABLED, !conf.get(YarnConfiguration.RM_SCHEDULER).contains("Fair"));
    ResourceUtils.resetResourceTypes(conf);
    rm = new Manager();
    rm.init(conf);
    var field = ProxyCAManager.class.getDeclaredField("proxyCA");
    field.setAccessible(true);
    field.set(rm.getRMContext().getProxyCAManager(), authority);
    rm.start();
  }

  private static Resource resource(String list) {
    return ResourceUtils.createResourceFromString(list, ResourceUtils.getResourcesTypeInfo());
  }

  private RMApp app(String id) {
    return rm.getRMContext().getRMApps().get(ApplicationId.fromString(id));
  }

  private void addNode(String label, Resource size) throws Exception {
    NodeId id = NodeId.newInstance("127.0.0.1", 1001 + nodes.size());
    if (!label.isEmpty()) {
      rm.getRMContext().getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance(label, true)));
      rm.getRMContext().getNodeLabelManager().replaceLabelsOnNode(Map.of(id, Set.of(label)));
    }
    RegisterNodeManagerRequest request = Records.newRecord(RegisterNodeManagerRequest.class);
    request.setNodeId(id);
    request.setResource(size);
    request.setNMVersion("3");
    ResourceUtilization idle = ResourceUtilization.newInstance(0, 0, 0);
    request.setNodeStatus(NodeStatus.newInstance(id, 0, List.of(), List.of(), NodeHealthStatus.newInstance(true, "", 1), idle, idle, null));
    String refusal = rm.getResourceTrackerService().registerNodeManager(request).getDiagnosticsMessage();
    if (refusal != null && !refusal.isEmpty()) {
      throw new IllegalStateException(refusal);
    }
    nodes.add(id);
    rm.events.drain();
  }

  /** Submits an application, with an unmanaged master if that has no memory. The label "-" is none. */
  private String submit(String queue, String user, String label, Resource master, int priority) throws Exception {
    ClientRMService service = rm.getClientRMService();
    ApplicationSubmissionContext context = Records.newRecord(ApplicationSubmissionContext.class);
    context.setApplicationId(service.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId());
    context.setApplicationType("SPARK");
    context.setQueue(queue);
    context.setPriority(Priority.newInstance(priority));
    context.setNodeLabelExpression(label.equals("-") ? null : label);
    context.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
    context.setUnmanagedAM(master.getMemorySize() == 0);
    context.setResource(master);
    UserGroupInformation.createRemoteUser(user).doAs(
        (PrivilegedExceptionAction<SubmitApplicationResponse>) () -> service.submitApplication(SubmitApplicationRequest.newInstance(context)));
    RMApp app = app(context.getApplicationId().toString());
    do {
      Thread.sleep(2); // also gives each application its own start time
      rm.events.drain();
      if (app.getFinishTime() != 0) {
        throw new IllegalStateException(app.getDiagnostics().toString());
      }
    } while (app.getState() != RMAppState.ACCEPTED || app.getCurrentAppAttempt() == null
        || !EnumSet.of(RMAppAttemptState.SCHEDULED, RMAppAttemptState.LAUNCHED).contains(app.getCurrentAppAttempt().getState()));
    return app.getApplicationId().toString();
  }

  /** Asks for containers, with the checks that a master's request passes through. */
  private void ask(RMApp app, Resource size, int count, String label) throws Exception {
    ResourceScheduler scheduler = rm.getResourceScheduler();
    List<ResourceRequest> asks = new ArrayList<>(List.of(
        ResourceRequest.newInstance(Priority.newInstance(1), ResourceRequest.ANY, size, count, true, label.equals("-") ? null : label)));
    RMServerUtils.normalizeAndValidateRequests(asks, scheduler.getMaximumResourceCapability(app.getQueue()), app.getQueue(), scheduler,
        rm.getRMContext(), YarnConfiguration.areNodeLabelsEnabled(rm.getConfig()));
    scheduler.allocate(app.getCurrentAppAttempt().getAppAttemptId(), asks, null, new ArrayList<>(), null, null, new ContainerUpdates());
  }

  /** Sends heartbeats until several rounds of them change nothing, and registers the masters that have started. */
  private void settle() throws Exception {
    String before = "";
    for (int quiet = 0; quiet < 4; quiet++) {
      for (NodeId id : nodes) {
        if (rm.getResourceScheduler() instanceof FairScheduler fair) {
          fair.update();
        }
        rm.getResourceScheduler().handle(new NodeUpdateSchedulerEvent(rm.getRMContext().getRMNodes().get(id)));
      }
      StringBuilder after = new StringBuilder();
      for (RMApp app : rm.getRMContext().getRMApps().values()) {
        if (app.getFinishTime() != 0) {
          continue;
        }
        RMAppAttempt attempt = app.getCurrentAppAttempt();
        rm.events.drain();
        while (attempt.getState() == RMAppAttemptState.ALLOCATED_SAVING || attempt.getState() == RMAppAttemptState.ALLOCATED) {
          Thread.sleep(1);
        }
        if (attempt.getState() == RMAppAttemptState.LAUNCHED) {
          rm.events.getEventHandler().handle(new RMAppAttemptRegistrationEvent(attempt.getAppAttemptId(), "127.0.0.1", 0, ""));
          while (app.getState() == RMAppState.ACCEPTED) {
            Thread.sleep(1);
          }
        }
        after.append(granted(app));
      }
      quiet = after.toString().equals(before) ? quiet : -1;
      before = after.toString();
    }
  }

  /** Says whether an application can be given executors, and how many it has. */
  private String granted(RMApp app) throws Exception {
    ApplicationAttemptId id = app.getCurrentAppAttempt().getAppAttemptId();
    int containers = rm.getResourceScheduler().getSchedulerAppInfo(id).getLiveContainers().size();
    if (!app.getApplicationSubmissionContext().getUnmanagedAM()) {
      return (containers > 0) + " " + Math.max(containers - 1, 0);
    }
    if (rm.getResourceScheduler() instanceof CapacityScheduler capacity) {
      var attempt = capacity.getApplicationAttempt(id);
      return attempt.getCSLeafQueue().getOrderingPolicy().getSchedulableEntities().contains(attempt) + " " + containers;
    }
    FSAppAttempt attempt = ((FairScheduler) rm.getResourceScheduler()).getSchedulerApp(id);
    var isRunnable = FSLeafQueue.class.getDeclaredMethod("isRunnableApp", FSAppAttempt.class);
    isRunnable.setAccessible(true);
    return isRunnable.invoke(attempt.getQueue(), attempt) + " " + containers;
  }

  /** Lists "queue|label|min|max" for every queue and label, then "queue|KIND" for every warning. */
  private String shares() {
    CapacityScheduler scheduler = (CapacityScheduler) rm.getResourceScheduler();
    List<String> rows = new ArrayList<>();
    for (CSQueue queue : scheduler.getCapacitySchedulerQueueManager().getQueues().values()) {
      for (String label : scheduler.getRootQueue().getConfiguredNodeLabels()) {
        rows.add(String.join("|", queue.getQueuePath(), label, list(queue.getEffectiveCapacity(label)), list(queue.getEffectiveMaxCapacity(label))));
      }
    }
    if (!scheduler.getConfiguration().isLegacyQueueMode()) {
      var handler = scheduler.getCapacitySchedulerQueueManager().getQueueCapacityHandler();
      for (QueueUpdateWarning warning : handler.updateChildren(scheduler.getClusterResource(), scheduler.getRootQueue()).getUpdateWarnings()) {
        rows.add(warning.getQueue() + "|" + warning.getWarningType());
      }
    }
    return String.join(" ", rows);
  }

  private static String list(Resource resource) {
    StringJoiner list = new StringJoiner(",");
    for (ResourceInformation part : resource.getResources()) {
      list.add(part.getName() + "=" + part.getValue());
    }
    return list.toString();
  }

  /** Sorts a queue's children, or a leaf's applications, with the scheduler's own policy. */
  private List<String> order(String path, String label) {
    List<String> names = new ArrayList<>();
    if (rm.getResourceScheduler() instanceof FairScheduler fair) {
      FSQueue parent = fair.getQueueManager().getQueue(path);
      List<Schedulable> children = new ArrayList<>(parent.getChildQueues());
      if (parent instanceof FSLeafQueue leaf) {
        ArrayList<ApplicationAttemptId> attempts = new ArrayList<>();
        leaf.collectSchedulerApplications(attempts);
        attempts.forEach(id -> children.add(fair.getSchedulerApp(id)));
      }
      children.stream().sorted(parent.getPolicy().getComparator()).forEach(child -> names.add(child.getName()));
      return names;
    }
    CSQueue parent = ((CapacityScheduler) rm.getResourceScheduler()).getQueue(path);
    if (parent instanceof AbstractLeafQueue leaf) {
      leaf.getOrderingPolicy().getAssignmentIterator(IteratorSelector.EMPTY_ITERATOR_SELECTOR).forEachRemaining(app -> names.add(app.getId()));
    } else {
      ((AbstractParentQueue) parent).getQueueOrderingPolicy().getAssignmentIterator(label).forEachRemaining(child -> names.add(child.getQueuePath()));
    }
    return names;
  }

  private void save(String endpoint, Path file) throws Exception {
    HttpURLConnection connection = (HttpURLConnection) new URL("http://127.0.0.1:" + webPort + endpoint).openConnection(Proxy.NO_PROXY);
    connection.setInstanceFollowRedirects(false);
    connection.setRequestProperty("Accept", "application/json");
    if (connection.getResponseCode() >= 400) {
      throw new IllegalStateException(new String(connection.getErrorStream().readAllBytes()));
    }
    try (InputStream reply = connection.getInputStream()) {
      Files.copy(reply, file, StandardCopyOption.REPLACE_EXISTING);
    }
  }
}
