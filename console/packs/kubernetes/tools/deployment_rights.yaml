# All that the two tools need: reading and patching one Deployment.
# The account belongs in the namespace that kleefleet is installed in, which is `kleefleet` here.
apiVersion: v1
kind: ServiceAccount
metadata: {name: kleefleet-repairs, namespace: kleefleet}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kleefleet-repairs, namespace: CHANGE-ME-NAMESPACE}
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [CHANGE-ME-DEPLOYMENT], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kleefleet-repairs, namespace: CHANGE-ME-NAMESPACE}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kleefleet-repairs}
subjects:
  - {kind: ServiceAccount, name: kleefleet-repairs, namespace: kleefleet}
