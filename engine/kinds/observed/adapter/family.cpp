// The observed kinds run the generic machine, so this family has only diagnosers.
#include "engine/kinds/family.hpp"

#include "engine/kinds/observed/adapter/diagnosers.hpp"

namespace recount::observed {

kinds::Family family() {
  kinds::Family family{
      .diagnosers = {{{.kind = "/Node"}, diagnose_node},
                     {{.kind = "/Pod"}, diagnose_eviction},
                     {{.kind = "/Service"}, diagnose_service},
                     {{.kind = "/PersistentVolumeClaim"}, diagnose_claim},
                     {{.kind = "/Namespace"}, diagnose_namespace},
                     {{.kind = "autoscaling/HorizontalPodAutoscaler"}, diagnose_autoscaler}}};
  for (const char* kind :
       {"admissionregistration.k8s.io/MutatingWebhookConfiguration",
        "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
        "apiregistration.k8s.io/APIService", "gateway.networking.k8s.io/GRPCRoute",
        "gateway.networking.k8s.io/HTTPRoute", "gateway.networking.k8s.io/TCPRoute",
        "gateway.networking.k8s.io/TLSRoute", "gateway.networking.k8s.io/UDPRoute",
        "networking.k8s.io/Ingress", "route.openshift.io/Route"})
    family.diagnosers.push_back({{.kind = kind}, diagnose_service_client});
  return family;
}

}  // namespace recount::observed
